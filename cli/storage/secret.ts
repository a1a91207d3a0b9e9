import { createHash, randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, open, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { minSecretBytes, secretKey } from '../../api/auth/tokens.js';
import type { AuthOptions } from '../../api/options.js';
import { InputError } from '../../schemas/input-error.js';
import type { Logger } from '../../streams/logger.js';
import { readText } from '../config/document.js';
import type { Config } from '../config/schema.js';
import { ensureDataDir, logFolder } from './data-folder.js';

const secretFile = (dataDir: string): string => join(dataDir, 'jwt-secret');
const consequence =
  'Tokens and quotes that the old one signed will be refused. To keep them, copy it from a backup.';

/** The embedded server's own secret, made on first use. */
async function keptSecret(dataDir: string): Promise<string> {
  const path = secretFile(dataDir);
  if (!existsSync(path)) {
    // Not through a logger, since `token` has none, and no log level should hide it.
    if (existsSync(logFolder(dataDir)))
      process.stderr.write(
        `hailstream: ${path} is missing beside existing data, so a new one is made. ${consequence}\n`,
      );
    await ensureDataDir(dataDir);
    const draftPath = `${path}.${process.pid}`;
    const draft = await open(draftPath, 'w', 0o600);
    await draft.writeFile(randomBytes(32).toString('base64url'));
    await draft.sync().finally(() => draft.close());
    // Unlike a rename, a link fails if another process got there first, so both use the same secret.
    await link(draftPath, path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EEXIST') throw error;
    });
    await rm(draftPath);
  }
  const secret = (await readText(path)).trim();
  if (Buffer.byteLength(secret) >= minSecretBytes) return secret;
  throw new InputError(
    `${path} is damaged: a secret must be at least ${minSecretBytes} bytes long. Copy it from a backup, or remove it to have a new one made.`,
  );
}

/** Only a warning, because damage to the secret looks just like an operator's replacing it. */
export async function noticeChangedSecret(dataDir: string, logger: Logger): Promise<void> {
  const path = secretFile(dataDir);
  // A secret that cannot be read is not in use, or the start would have ended already.
  const secret = await readFile(path, 'utf8').catch(() => null);
  if (secret === null) return;
  const digest = createHash('sha256').update(secret.trim()).digest('hex');
  const noted = await readFile(`${path}.sha256`, 'utf8').catch(() => '');
  if (noted === digest) return;
  if (noted !== '')
    logger.warn({ path }, `jwt-secret is not the one that the last start had. ${consequence}`);
  // A full disk must not keep the server from starting.
  await writeFile(`${path}.sha256`, digest, { mode: 0o600 }).catch(() => undefined);
}

export async function resolveAuth({ auth = {}, kafka, dataDir }: Config): Promise<AuthOptions> {
  if (auth.jwtSecret !== undefined) secretKey(auth.jwtSecret);
  if (auth.jwtSecret !== undefined || auth.jwksUrl !== undefined) return auth;
  if (kafka) throw new InputError('A cluster needs a key: set HAILSTREAM_JWT_SECRET or HAILSTREAM_JWKS_URL.');
  return { ...auth, jwtSecret: await keptSecret(dataDir) };
}

export async function resolveQuoteSecret(config: Config): Promise<string> {
  const secret = config.quoteSecret ?? config.auth?.jwtSecret;
  if (secret !== undefined) return secret;
  if (!config.kafka) return keptSecret(config.dataDir);
  throw new InputError(
    'With JWKS alone, replicas need a shared key for quotes: set HAILSTREAM_QUOTE_SECRET.',
  );
}
