import { hasCode, OperatorClient, type Settings } from '../../client/index.js';
import { find, messageOf, onSubmit, setText } from './dom.js';

export interface SignedIn {
  readonly desk: OperatorClient;
  readonly operatorId: string;
  readonly settings: Settings;
}

const tokenKey = 'hailstream.token';
const farewellKey = 'hailstream.farewell';
/** Somebody is waiting at the desk, who would rather hear of a failure than watch two minutes of retries. */
const patience = { retryForMs: 8000, probeAfterMs: 5000 };

/** A fragment is never sent to a server. It leaves the address bar so that it is not shared or bookmarked. */
function takeTokenFromLink(): boolean {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (token === null) return false;
  history.replaceState(null, '', location.pathname + location.search);
  sessionStorage.setItem(tokenKey, token);
  return true;
}

/** Only for display: the server has checked the token by now. */
function subjectOf(token: string): string {
  const payload = atob((token.split('.')[1] ?? '').replaceAll('-', '+').replaceAll('_', '/'));
  const bytes = Uint8Array.from(payload, (letter) => letter.charCodeAt(0));
  return (JSON.parse(new TextDecoder().decode(bytes)) as { sub: string }).sub;
}

async function open(token: string): Promise<SignedIn> {
  if (!/^[\w-]+\.[\w-]+\.[\w-]+$/.test(token))
    throw new Error('That is not a token. One has three parts, with dots between them.');
  const desk = new OperatorClient({ url: new URL('.', location.href).href, token, ...patience });
  const settings = await desk.getSettings();
  sessionStorage.setItem(tokenKey, token);
  return { desk, settings, operatorId: subjectOf(token) };
}

function askForToken(why: string): Promise<SignedIn> {
  const page = find('#sign-in');
  const input = find<HTMLInputElement>('#sign-in input');
  const problem = find('#sign-in .problem');
  page.hidden = false;
  setText(problem, why);
  input.focus();
  return new Promise((resolve) =>
    onSubmit(find<HTMLFormElement>('#sign-in form'), problem, async () => {
      const session = await open(input.value.trim());
      page.remove();
      resolve(session);
    }),
  );
}

/** By the link's token, by the one that this tab has kept, or else by asking. */
export async function signIn(): Promise<SignedIn> {
  takeTokenFromLink();
  addEventListener('hashchange', () => takeTokenFromLink() && location.reload());
  const token = sessionStorage.getItem(tokenKey);
  const farewell = sessionStorage.getItem(farewellKey) ?? '';
  sessionStorage.removeItem(farewellKey);
  if (token === null) return askForToken(farewell);
  return open(token).catch((error: unknown) => {
    if (!hasCode(error, 'unreachable')) sessionStorage.removeItem(tokenKey);
    return askForToken(messageOf(error));
  });
}

/** Reloading leaves none of the rides in memory. */
export function signOut(why = ''): void {
  sessionStorage.removeItem(tokenKey);
  sessionStorage.setItem(farewellKey, why);
  location.reload();
}
