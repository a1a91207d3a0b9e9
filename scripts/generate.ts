// Writes the generated files or, with --check, fails if they have drifted from their sources.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { exitOnMarkProblems } from './check-marks.js';
import { generateAsyncApi } from './generate-asyncapi.js';
import { generateFlagTable } from './generate-flag-table.js';
import { generateSdkTypes, generateTypes } from './generate-types.js';

const generators: Record<string, () => string> = {
  'schemas/types.generated.ts': generateTypes,
  'api/client/types.generated.ts': generateSdkTypes,
  'docs/asyncapi.json': generateAsyncApi,
  'docs/configuration.md': generateFlagTable,
};

exitOnMarkProblems();
for (const [path, generate] of Object.entries(generators)) {
  const text = await format(generate(), { ...(await resolveConfig(path)), filepath: path });
  if (!process.argv.includes('--check')) writeFileSync(path, text);
  else if (!existsSync(path) || readFileSync(path, 'utf8') !== text) {
    console.error(`${path} is out of date. Run \`npm run generate\`.`);
    process.exitCode = 1;
  }
}
