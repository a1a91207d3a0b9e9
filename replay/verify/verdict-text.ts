import { columns, counted } from '../text.js';
import type { Divergence } from './divergences.js';
import type { Verdict } from './verify.js';

const maxValueLength = 400;

const kinds: Record<Divergence['kind'], string> = {
  changed: 'a published output differs from the replayed one',
  missing: 'replay gives an output that was not published',
  extra: 'an output was published that replay does not give',
  state: 'a snapshot differs from the replayed state',
};

function shown(value: unknown): string {
  const text = value === undefined ? '(nothing)' : JSON.stringify(value);
  return text.length > maxValueLength ? `${text.slice(0, maxValueLength)}…` : text;
}

function divergenceLines(divergence: Divergence, codeVersion: string): string[] {
  const { kind, cause, at, topic, partition, offset, key, source, recordedCodeVersion } = divergence;
  const sameCode =
    recordedCodeVersion === null
      ? 'no task can have written this'
      : `the same code (${codeVersion}) wrote the log`;
  const rows = [
    ['where', `${topic} partition ${partition}${offset === null ? '' : ` offset ${offset}`}`],
    ['when', at],
    ['key', key ?? '(none)'],
    ['input', source ?? '(it names no task)'],
    [
      'cause',
      cause === 'fault'
        ? `a fault: ${sameCode}`
        : `a change of code: ${recordedCodeVersion} wrote the log and this is ${codeVersion}. Verify with that version to rule out a fault.`,
    ],
  ];
  const fields = divergence.differences.flatMap(({ field, recorded, replayed }) => [
    `  ${field || '(the whole record)'}`,
    `    recorded  ${shown(recorded)}`,
    `    replayed  ${shown(replayed)}`,
  ]);
  return ['', `First divergence: ${kinds[kind]}.`, ...columns(rows, '', '  '), ...fields];
}

function stretchLines({ stretches, codeVersion }: Verdict): string[] {
  const others = stretches.filter((stretch) => stretch.codeVersion !== codeVersion);
  if (others.length === 0) return [];
  const rows = others.map(({ codeVersion: version, from, to, records, divergences }) => [
    version,
    `${from} to ${to}`,
    `${counted(records, 'record')}, ${counted(divergences, 'divergence')}`,
  ]);
  return [
    '',
    `Other code than this (${codeVersion}) wrote these stretches, perhaps under other rules. They were audited like the rest.`,
    ...columns(rows, '', '  '),
  ];
}

export function verdictLines(verdict: Verdict): string[] {
  const { records, outputs, snapshots, tasks, divergences, faults, violations } = verdict;
  const [first] = verdict.firstDivergences;
  const firstFault = verdict.firstDivergences.find(({ cause }) => cause === 'fault');
  const shownDivergences = [...new Set([first, firstFault])].flatMap((each) => each ?? []);
  return [
    `Replayed ${counted(records, 'record')} in ${counted(tasks, 'task')}, and compared ` +
      `${counted(outputs, 'output')} and ${counted(snapshots, 'snapshot')}.`,
    divergences === 0
      ? 'No divergence.'
      : `${counted(divergences, 'divergence')}: ${counted(faults, 'fault')}, and ${divergences - faults} under another code version.`,
    violations === 0
      ? 'No ride had two drivers, and no driver two rides or offers, other than a next ride that was agreed to.'
      : `${counted(violations, 'breach', 'breaches')} of one driver to a ride and one ride to a driver.`,
    ...stretchLines(verdict),
    ...shownDivergences.flatMap((each) => divergenceLines(each, verdict.codeVersion)),
    ...verdict.firstViolations.flatMap(({ at, driverId, detail, topic, partition, offset }) => [
      '',
      `${at} driver ${driverId}: ${detail}`,
      `  ${topic} partition ${partition} offset ${offset}`,
    ]),
    ...(verdict.notes.length > 0 ? ['', ...verdict.notes] : []),
  ];
}
