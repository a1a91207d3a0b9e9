// Finds what is wrong with the parts of an embedded data folder that nothing can rebuild. It writes nothing.
import { existsSync } from 'node:fs';
import { DamagedRegistryError, FileRegistry, spareOf } from '../../schemas/registry/local.js';
import {
  ChangingError,
  type Inspection,
  inspectLevel,
  type Loss,
} from '../../state/stores/level-files/inspect.js';
import { LogInUseError } from '../../streams/log/embedded/database.js';
import {
  asideName,
  deliveryFolder,
  historyFolder,
  logFolder,
  schemasFile,
  tasksFolder,
} from './data-folder.js';
import { describeGap, isSurvivable } from './log-gaps.js';

export interface Findings {
  readonly log: Inspection;
  /** Null if it was not looked at. */
  readonly history: Inspection | null;
  readonly schemas: { readonly problem: string; readonly hasSpare: boolean } | null;
}

/** A log's first write is its format, and schemas are saved before any other. */
const unusedLogSequence = 2;

const asMissing = (inspection: Inspection): Inspection => ({
  ...inspection,
  problems: ['its files are missing, though other data is here'],
  loss: { kind: 'holes' },
});

async function inspectLog(dataDir: string): Promise<Inspection> {
  const log = await inspectLevel(logFolder(dataDir));
  // With a gap in its state, tasks would disagree on who has which ride.
  if (log.loss.kind === 'gaps' && !log.loss.gaps.every(isSurvivable))
    return { ...log, loss: { kind: 'holes' } };
  // Each of these is made after the log. Task stores are not among them, since a cluster's worker has those too.
  const hasHadLog = [schemasFile, historyFolder, deliveryFolder].some((path) => existsSync(path(dataDir)));
  return log.isNew && hasHadLog ? asMissing(log) : log;
}

async function registryProblem(path: string): Promise<string | null> {
  if (!existsSync(path)) return 'is missing';
  try {
    await FileRegistry.open(path);
    return null;
  } catch (error) {
    if (error instanceof DamagedRegistryError) return 'is damaged';
    throw error;
  }
}

async function inspectSchemas(dataDir: string, isLogUsed: boolean): Promise<Findings['schemas']> {
  const path = schemasFile(dataDir);
  const problem = isLogUsed || existsSync(path) ? await registryProblem(path) : null;
  return problem === null ? null : { problem, hasSpare: (await registryProblem(spareOf(path))) === null };
}

/** A server makes its history before its task stores. A simulation's folder has neither. */
export const hasHadHistory = (dataDir: string): boolean => existsSync(tasksFolder(dataDir));

/** `history` says whether to look at it, and whether it must be there. */
export async function inspectData(
  dataDir: string,
  history: 'required' | 'optional' | 'ignored',
): Promise<Findings> {
  try {
    const log = await inspectLog(dataDir);
    const isLogUsed = log.lastSequence > unusedLogSequence;
    const found = history === 'ignored' ? null : await inspectLevel(historyFolder(dataDir));
    return {
      log,
      history: found?.isNew && isLogUsed && history === 'required' ? asMissing(found) : found,
      schemas: await inspectSchemas(dataDir, isLogUsed),
    };
  } catch (cause) {
    throw cause instanceof ChangingError ? new LogInUseError(logFolder(dataDir), { cause }) : cause;
  }
}

export const isDamaged = (part: Inspection | null): boolean => part !== null && part.problems.length > 0;

/** One line for each damaged part. */
export function problemsIn({ log, history, schemas }: Findings): string[] {
  return [
    isDamaged(log) && `log: ${log.problems.join('; ')}`,
    isDamaged(history) && `history: ${history?.problems.join('; ')}`,
    schemas !== null && `schemas.json ${schemas.problem}`,
  ].filter((line) => line !== false);
}

function spanOf({ afterMs, untilMs }: Loss & { kind: 'tail' }): string {
  const from = afterMs === null ? 'from the damage on' : `after ${new Date(afterMs).toISOString()}`;
  return untilMs === null ? from : `${from}, up to ${new Date(untilMs).toISOString()}`;
}

function logLoss({ loss }: Inspection): string | null {
  if (loss.kind === 'tail') return `every command that the log's journal took ${spanOf(loss)}`;
  if (loss.kind === 'gaps') return loss.gaps.map(describeGap).join(', and ');
  if (loss.kind === 'none') return null;
  return 'the whole log: every ride and booking that has not ended, driver statuses, idempotency keys, unsent webhooks and settings changed through the API (history keeps the rides that had ended)';
}

function historyLoss(history: Inspection | null): string | null {
  if (!history || history.loss.kind === 'none') return null;
  const part = history.loss.kind === 'tail' ? `written ${spanOf(history.loss)}` : 'in the damaged part';
  return `the history ${part}, as far as it is older than the log's retention`;
}

/** What `--accept-lost-data` gives up. */
export function lossOf({ log, history }: Findings): string {
  const losses = [logLoss(log), historyLoss(history)].filter((loss) => loss !== null);
  return losses.join(', and ') || 'nothing, as far as the other files show';
}

/** No other file says what the log's schema ids mean, so there is no loss to accept. */
export const canMend = ({ schemas }: Findings): boolean => schemas?.hasSpare ?? true;

export class DamagedDataError extends Error {
  override readonly name = 'DamagedDataError';

  constructor(dataDir: string, findings: Findings) {
    const inPlace = canMend(findings)
      ? `Or run \`hailstream serve --accept-lost-data\` once, which keeps the damaged files in ${asideName}/ and loses ${lossOf(findings)}.`
      : 'Or copy schemas.json from a backup that was taken since the last upgrade.';
    super(
      [
        `The data in ${dataDir} is damaged, and has been left as it is.`,
        ...problemsIn(findings).map((problem) => `  ${problem}.`),
        'Restore a backup: hailstream restore --from <backup> --data-dir <new folder>',
        inPlace,
      ].join('\n'),
    );
  }
}

export async function refuseDamage(
  dataDir: string,
  history: Parameters<typeof inspectData>[1],
): Promise<void> {
  const findings = await inspectData(dataDir, history);
  if (problemsIn(findings).length > 0) throw new DamagedDataError(dataDir, findings);
}
