// Fails unless today's topics, stores and schemas are compatible, both ways, with every version in the record of
// releases, and are in it themselves. With --record, adds them to it. Lines are only ever appended.
import { appendFileSync, readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { avroFiles } from '../schemas/avro-files.js';
import { catalogue } from '../schemas/topics.js';
import { type Contract, contractsOf, incompatibilities, nameOf } from './schema-compatibility.js';

const { values: flags } = parseArgs({
  options: { record: { type: 'boolean' }, released: { type: 'string' } },
});
const path = flags.released ?? new URL('../schemas/released.jsonl', import.meta.url);
const lines = readFileSync(path, 'utf8').split(/\r?\n/).filter(Boolean);
const current = contractsOf(catalogue, avroFiles);

const problems = incompatibilities(
  lines.map((line) => JSON.parse(line) as Contract),
  current,
);
const unrecorded = current.filter((each) => !lines.includes(JSON.stringify(each)));
if (problems.length === 0 && unrecorded.length > 0) {
  const names = unrecorded.map(nameOf).join(', ');
  if (flags.record) appendFileSync(path, unrecorded.map((each) => `${JSON.stringify(each)}\n`).join(''));
  else
    problems.push(
      `Compatible, but not recorded: ${names}. Run \`npx tsx scripts/check-schemas.ts --record\`.`,
    );
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
