// Building and loading maps of three sizes, each by the real program under GNU time.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Town } from '../../replay/simulator/demand/town-plan.js';
import { writeOsmFile } from '../../test/support/osm-files.js';
import { scoped, scratchFolder } from '../harness/cleanup.js';
import { cityCenter } from '../harness/fleet.js';
import { figure, heading, judge, show } from '../harness/report.js';

const program = fileURLToPath(new URL('../../cli/main.js', import.meta.url));
/** Gives a few more links than Manhattan and its surroundings have. */
const junctionsAcross = 112;

interface Cost {
  readonly seconds: number;
  readonly megabytes: number;
}

async function run(...args: string[]): Promise<Cost & { readonly links: number; readonly bytes: number }> {
  const timed = ['-f', '%e %M', process.execPath, program, 'map', ...args, '--json'];
  const { stdout, stderr } = await promisify(execFile)('/usr/bin/time', timed);
  const [seconds = NaN, kilobytes = NaN] = (stderr.trim().split('\n').at(-1) ?? '').split(' ').map(Number);
  return {
    ...(JSON.parse(stdout) as { links: number; bytes: number }),
    seconds,
    megabytes: kilobytes / 1000,
  };
}

await scoped(async () => {
  const folder = await scratchFolder();
  const [extract, map] = [join(folder, 'town.osm.pbf'), join(folder, 'town.map')];
  let before: { times: number; building: Cost; loading: Cost } | undefined;
  for (const times of [1, 10, 100]) {
    const side = Math.round(junctionsAcross * Math.sqrt(times));
    await writeOsmFile(extract, new Town({ center: cityCenter, avenues: side, streets: side }).source);
    const costs = {
      times,
      building: await run('build', extract, '--out', map),
      loading: await run('info', map),
    };
    heading(
      `A made-up town of ${figure(costs.loading.links)} links, in ${figure(costs.loading.bytes / 1e6)} MB`,
    );
    for (const step of ['building', 'loading'] as const) {
      for (const [measure, unit] of [
        ['seconds', 's'],
        ['megabytes', 'MB'],
      ] as const) {
        show(step, [costs[step][measure]], unit);
        if (before)
          judge('growth', [costs[step][measure] / before[step][measure]], '×', {
            atMost: times / before.times,
          });
      }
    }
    before = costs;
  }
});
