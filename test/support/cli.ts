import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { testSecret } from './embedded.js';

const source = fileURLToPath(new URL('../../cli/main.ts', import.meta.url));
/** HAILSTREAM_PROGRAM may name a compiled cli/main.js, which starts and runs faster. */
const usualProgram = process.env.HAILSTREAM_PROGRAM || source;

type Env = Record<string, string | undefined>;

/** The program, with none of the caller's own HAILSTREAM variables. */
export function spawnCli(args: string[], env: Env = {}, program = usualProgram): ChildProcess {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('HAILSTREAM_'));
  const loader = program.endsWith('.ts') ? ['--import', 'tsx'] : [];
  return spawn(process.execPath, [...loader, program, ...args], {
    env: { ...Object.fromEntries(inherited), ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
}

export async function runCli(args: string[], env: Env = {}, program = usualProgram) {
  const child = spawnCli(args, env, program);
  const output = { stdout: '', stderr: '' };
  child.stdout?.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr?.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const [code] = await once(child, 'close');
  return { code: code as number | null, ...output };
}

/** `serve` as a process of its own, on a free port unless `args` names one. Resolves once it listens. */
export async function spawnServer(args: string[], env: Env = {}, program = usualProgram) {
  const usual = {
    HAILSTREAM_JWT_SECRET: testSecret,
    HAILSTREAM_PORT: '0',
    HAILSTREAM_DRAIN_WINDOW_SECONDS: '0',
  };
  const child = spawnCli(['serve', ...args], { ...usual, ...env }, program);
  const logs: string[] = [];
  const exited = once(child, 'close').then(([code]) => code as number | null);
  const url = await new Promise<string>((resolve, reject) => {
    createInterface({ input: child.stderr ?? process.stdin }).on('line', (line) => {
      if (logs.push(line) > 2000) logs.shift();
      if (line.includes('"msg":"listening"')) resolve(JSON.parse(line).url);
    });
    void exited.then((code) => reject(new Error(`The server exited with ${code}:\n${logs.join('\n')}`)));
  });
  /** Gives the exit code. */
  const end = (signal: NodeJS.Signals) => {
    child.kill('SIGCONT');
    child.kill(signal);
    return exited;
  };
  return { url, child, logs, exited, stop: () => end('SIGTERM'), kill: () => end('SIGKILL') };
}

export type ServerProcess = Awaited<ReturnType<typeof spawnServer>>;
