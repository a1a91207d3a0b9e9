import { type Command, Option } from 'commander';
import type { TSchema } from 'typebox';
import { InputError } from '../../schemas/input-error.js';
import { flagSchemas } from './schema.js';

export type FlagName = keyof typeof flagSchemas;

/** As commander gives them: text, or true for a switch. */
export type ConfigFlags = Partial<Record<FlagName | 'config', string | boolean>>;

interface FlagDescription {
  readonly type?: string;
  readonly description?: string;
  readonly default?: string | number | readonly string[];
}

export const flagNames = Object.keys(flagSchemas) as FlagName[];

/** Where the data is: all that a command needs to read the log or the views. */
const storageFlagNames: readonly FlagName[] = [
  'dataDir',
  'kafka',
  'schemaRegistry',
  'redis',
  'cassandra',
  'namespace',
];

const placeholders: Partial<Record<FlagName, string>> = {
  dataDir: 'dir',
  settings: 'file',
  etaModel: 'file',
  schemaRegistry: 'url',
  redis: 'url',
};

export const flagOf = (name: string): string =>
  `--${name.replace(/[A-Z]/g, (upper) => `-${upper.toLowerCase()}`)}`;

export const variableOf = (name: string): string =>
  `HAILSTREAM_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

export function described(name: FlagName): FlagDescription {
  return flagSchemas[name] as TSchema & FlagDescription;
}

/** Defaults are left to `loadConfig`, since the environment and the file come before them. */
export function addConfigFlags(command: Command, names: readonly FlagName[] = flagNames): Command {
  for (const name of names) {
    const { type, description = '', default: byDefault } = described(name);
    const kind = type === 'array' ? 'list' : type === 'integer' || type === 'number' ? 'number' : 'name';
    const syntax = type === 'boolean' ? flagOf(name) : `${flagOf(name)} <${placeholders[name] ?? kind}>`;
    command.addOption(
      new Option(
        syntax,
        byDefault === undefined ? description : `${description} Default: ${String(byDefault)}`,
      ),
    );
  }
  return command.option('--config <file>', "The deployment's JSON or YAML file.");
}

export function addStorageFlags(command: Command): Command {
  return addConfigFlags(command, storageFlagNames);
}

/** Turns text into the type that the schema wants. `origin` names where it came from, for the error. */
export function parseFlag(name: FlagName, given: unknown, origin: string): unknown {
  const { type } = described(name);
  if (typeof given !== 'string') return given;
  if (type === 'array') return given.split(',').flatMap((item) => item.trim() || []);
  if (type === 'boolean') {
    if (!/^(true|false|1|0)$/i.test(given))
      throw new InputError(`${origin} must be true or false, not "${given}".`);
    return /^(true|1)$/i.test(given);
  }
  if (type !== 'integer' && type !== 'number') return given;
  if (given.trim() === '' || !Number.isFinite(Number(given))) {
    throw new InputError(`${origin} must be a number, not "${given}".`);
  }
  return Number(given);
}
