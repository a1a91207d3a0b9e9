import { InputError } from '../../schemas/input-error.js';

export const maxBodyBytes = 1 << 20;
const maxDepth = 32;

const jsonType = /^application\/([\w.-]+\+)?json\s*(;|$)/i;
const utf8 = new TextDecoder('utf-8', { fatal: true });

function checkValue(value: unknown, name: string, depth: number): void {
  if (typeof value === 'string' && /\p{Cs}/u.test(value)) {
    throw new InputError(`${name.slice(0, 64)} holds half of a surrogate pair, which is not valid Unicode.`);
  }
  if (typeof value !== 'object' || value === null) return;
  if (depth >= maxDepth) throw new InputError(`The body is nested more than ${maxDepth} levels deep.`);
  if (Array.isArray(value)) for (const item of value) checkValue(item, name, depth + 1);
  else
    for (const key in value) {
      checkValue(key, `A key of ${name}`, depth);
      checkValue((value as Record<string, unknown>)[key], key, depth + 1);
    }
}

/** An empty body is no body, whatever type it claims. A byte order mark is ignored. */
export function parseBody(bytes: Buffer, contentType: string | undefined): unknown {
  if (bytes.length === 0) return undefined;
  if (!jsonType.test(contentType ?? '')) throw new InputError('Content-Type must be application/json.');
  let body: unknown;
  try {
    body = JSON.parse(utf8.decode(bytes));
  } catch (error) {
    throw new InputError(`The body is not valid JSON: ${(error as Error).message}.`);
  }
  checkValue(body, 'The body', 0);
  return body;
}
