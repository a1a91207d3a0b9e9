import { hasCode } from '../../client/index.js';
import { find, setText } from './dom.js';
import { signOut } from './session.js';
import { explain } from './words/errors.js';

const noticeMs = 6000;
let clearing: ReturnType<typeof setTimeout> | undefined;

export function notify(text: string): void {
  const notice = find('#notice');
  setText(notice, text);
  clearTimeout(clearing);
  clearing = setTimeout(() => setText(notice, ''), noticeMs);
}

/** For a failure that no form is waiting on. An outage has its own banner. */
export function report(error: unknown): void {
  if (hasCode(error, 'unauthenticated')) signOut(`You were signed out. ${explain(error)}`);
  else if (!hasCode(error, 'unreachable', 'unexpected-answer', 'closed')) notify(explain(error));
}
