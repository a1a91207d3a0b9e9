import { type Command, Option } from 'commander';
import { addReportFlags, type ReportFlags } from './replay/common.js';
import type { RebuildFlags } from './replay/rebuild-views.js';
import type { StoryFlags } from './replay/stories.js';
import type { WhatIfFlags } from './replay/what-if.js';

const stories = (): Promise<typeof import('./replay/stories.js')> => import('./replay/stories.js');

export function addReplayCommand(program: Command): void {
  const replay = program
    .command('replay')
    .description('reconstruct, explain and prove decisions from the log');
  const add = (name: string, description: string, ...options: Option[]): Command =>
    addReportFlags(
      options.reduce(
        (command, option) => command.addOption(option),
        replay.command(name).description(description),
      ),
    );
  const full = (): Option => new Option('--full', 'Cut no list short in the text.');
  const geojson = (): Option => new Option('--geojson', 'Print a GeoJSON FeatureCollection.');

  add(
    'ride <id>',
    "tell one ride's story, with every matching round run again",
    new Option(
      '--html [file]',
      'Write one self-contained page, with maps: to the file, or else to standard output.',
    ),
    full(),
  ).action(async (id: string, flags: StoryFlags) => (await stories()).ride(id, flags));

  add(
    'driver <id>',
    "show one driver's statuses, offers, missed rides nearby, and raw and filtered track",
    geojson(),
    full(),
  ).action(async (id: string, flags: StoryFlags) => (await stories()).driver(id, flags));

  add(
    'state',
    'show the drivers, the open demand and the surge at one instant',
    new Option('--at <time>', 'The instant, in ISO 8601.').makeOptionMandatory(),
    geojson(),
    full(),
  ).action(async (flags: StoryFlags) => (await stories()).state(flags));

  add('verify', 'run every task again and compare the result with what was published').action(
    async (flags: ReportFlags) => (await import('./replay/verify.js')).verify(flags),
  );

  add(
    'what-if',
    'simulate the recorded requests and shifts under other rules, or with other maps',
    new Option('--settings <file>', 'The other rules, whole, as JSON or YAML.'),
    new Option('--maps <list>', 'Other street maps, or `none`.'),
    new Option('--seed <text>', 'The same seed gives the same run.').default('1'),
  ).action(async (flags: WhatIfFlags) => (await import('./replay/what-if.js')).compare(flags));

  add(
    'rebuild-views',
    'feed the log to the views again; it adds, and never empties',
    new Option('--view <name>', 'Only this one.').choices(['live', 'history']),
  ).action(async (flags: RebuildFlags) => (await import('./replay/rebuild-views.js')).rebuild(flags));
}
