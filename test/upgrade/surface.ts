// What programs are written against. Each part of it is a line of text, so a break is a line that is gone.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import ts from 'typescript';
import { expect } from 'vitest';
import { until } from '../storm/caller.js';
import { testToken } from '../support/embedded.js';
import type { Build } from './releases.js';
import type { Served, Site } from './site.js';

function flagsOf(command: Command, path = ''): string[] {
  const name = `${path} ${command.name()}`.trim();
  return [
    name,
    ...command.options.map(({ long, required }) => `${name} ${long}${required ? ' VALUE' : ''}`),
    ...command.commands.flatMap((each) => flagsOf(each, name)),
  ];
}

/** The path to every key and listed value. Prose and limits may change, and what is required is judged apart. */
function pathsIn(value: unknown, path: string): string[] {
  if (Array.isArray(value))
    return value.flatMap((item) => pathsIn(item, `${path} ${item?.name ?? ''}`.trim()));
  // Where an answer was any number, a whole one still is.
  if (value === 'integer' && path.startsWith('answer')) return [`${path} integer`, `${path} number`];
  if (typeof value === 'string')
    return /(type|enum|operationId|x-roles)$/.test(path) ? [`${path} ${value}`] : [];
  if (typeof value !== 'object' || value === null) return [];
  const parts = Object.entries(value).filter(([key]) => !/^(description|examples|required)$/.test(key));
  return [path, ...parts.flatMap(([key, part]) => pathsIn(part, key === 'anyOf' ? path : `${path} ${key}`))];
}

interface Operation {
  readonly parameters?: { name: string; required?: boolean }[];
  readonly requestBody?: { content: Record<string, { schema: { required?: string[] } }> };
}

/** By route, what a caller must give. */
function requiredIn(paths: Record<string, Record<string, Operation>>): Map<string, string[]> {
  const routes = Object.entries(paths).flatMap(([url, methods]) =>
    Object.entries(methods).map(([method, { parameters = [], requestBody }]) => {
      const inBody = requestBody?.content['application/json']?.schema.required ?? [];
      const others = parameters.flatMap(({ name, required }) => (required ? name : []));
      return [`${method} ${url}`, [...others, ...inBody]] as [string, string[]];
    }),
  );
  return new Map(routes);
}

function metricsIn(text: string): string[] {
  const types = [...text.matchAll(/^# TYPE (hailstream_.*)$/gm)].map(([, type]) => `metric ${type}`);
  const samples = [...text.matchAll(/^(hailstream_(?:offers|fixes|priced_trips)_total)\{(.*)\}/gm)];
  return [
    ...types,
    ...samples.flatMap(([, name, labels = '']) =>
      labels.split(',').map((label) => `metric ${name} ${label}`),
    ),
  ];
}

/** The SDK's exports and their public members, as its declarations give them. */
function sdkNamesOf({ folder }: Build): string[] {
  const entry = join(folder, 'dist/api/client/index.d.ts');
  const options = { strict: true, module: ts.ModuleKind.NodeNext, lib: ['lib.es2023.d.ts'], types: [] };
  const program = ts.createProgram([entry], options);
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(program.getSourceFile(entry) as ts.SourceFile) as ts.Symbol;
  const isPublic = ({ valueDeclaration }: ts.Symbol) =>
    !valueDeclaration ||
    !(ts.getCombinedModifierFlags(valueDeclaration) & ts.ModifierFlags.NonPublicAccessibilityModifier);
  return checker.getExportsOfModule(module).flatMap((symbol) => {
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    const members = type.isUnion()
      ? type.types.map((each) => checker.typeToString(each))
      : type
          .getProperties()
          .filter(isPublic)
          .map(({ name }) => name);
    return [`sdk ${symbol.name}`, ...members.map((member) => `sdk ${symbol.name} ${member}`)];
  });
}

/** One ride, followed on all three sockets. */
async function rideOnSockets({ desk, ...served }: Served): Promise<void> {
  const [rider, driver] = [served.rider('bo'), served.driver('ana')];
  const trip = { pickup: { lat: 40.758, lng: -73.9855 }, dropoff: { lat: 40.73, lng: -73.99 } };
  const heard = new Set<string>();
  desk.on('offer', ({ status }) => heard.add(`offer ${status}`));
  desk.on('positions', () => heard.add('positions'));
  rider.on('position', () => heard.add('position'));
  const offered = new Promise<string>((resolve) => driver.on('offer', ({ id }) => resolve(id)));
  desk.watch({ south: 40, west: -75, north: 41, east: -73 });
  await Promise.all([desk.connect(), rider.connect(), driver.connect()]);
  await driver.setDevice('fcm', 'a-token');
  await driver.goOnline();
  driver.startHeartbeats(() => trip.pickup, { everyMs: 200 });
  const { quote, price } = await rider.estimate(trip);
  const { id } = await rider.request({ ...trip, quote });
  await driver.accept(await offered);
  expect(await rider.until(id, 'matched')).toMatchObject({ driverId: 'ana', price });
  await until('the sockets to tell', () =>
    ['offer accepted', 'positions', 'position'].every((each) => heard.has(each)),
  );
  await driver.start(id);
  await driver.complete(id);
  expect(await rider.until(id)).toMatchObject({ status: 'completed', fare: price });
  expect(await desk.listDrivers({ near: trip.pickup })).toMatchObject([{ id: 'ana' }]);
  expect([desk.state, rider.state, driver.state]).toEqual(['live', 'live', 'live']);
}

export interface Surface {
  readonly lines: readonly string[];
  readonly required: ReadonlyMap<string, string[]>;
}

export function breaksBetween(released: Surface, now: Surface): string[] {
  const present = new Set(now.lines);
  const newlyRequired = [...released.required].flatMap(([route, before]) =>
    (now.required.get(route) ?? []).flatMap((name) =>
      before.includes(name) ? [] : `${route} needs ${name}`,
    ),
  );
  return [...released.lines.filter((line) => !present.has(line)), ...newlyRequired];
}

/** Runs an app of the release against `build`, and lists what programs can rely on in it. */
export async function surfaceOf(site: Site, build: Build, release: Build): Promise<Surface> {
  const { createProgram } = await build.import<typeof import('../../cli/program.js')>('cli/program.js');
  const { paths, components, metrics } = await site.serve(build, release, async (served) => {
    await rideOnSockets(served);
    const headers = { authorization: `Bearer ${await testToken('operator', 'desk')}` };
    const read = async (path: string) => (await fetch(served.url + path, { headers })).text();
    const { paths, components } = JSON.parse(await read('/openapi.json'));
    await until('the offer to be counted', async () =>
      (await read('/metrics')).includes('outcome="accepted"'),
    );
    return { paths, components, metrics: await read('/metrics') };
  });
  const schemaFiles = readdirSync(join(build.folder, 'dist/schemas/avro'), { recursive: true });
  const lines = [
    ...pathsIn(paths, 'route'),
    ...pathsIn(components.schemas, 'answer'),
    ...metricsIn(metrics),
    ...flagsOf(createProgram()),
    ...sdkNamesOf(build),
    ...Object.keys(await build.sdk()).map((name) => `sdk value ${name}`),
    ...schemaFiles.map((file) => `schema ${file}`),
  ];
  return { lines, required: requiredIn(paths) };
}
