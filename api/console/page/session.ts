// What a tab remembers across a reload.

const tokenKey = 'hailstream.token';
const farewellKey = 'hailstream.farewell';

export const keptToken = (): string | null => sessionStorage.getItem(tokenKey);
export const keepToken = (token: string): void => sessionStorage.setItem(tokenKey, token);
export const forgetToken = (): void => sessionStorage.removeItem(tokenKey);

/** Why the tab was signed out, once. */
export function takeFarewell(): string {
  const farewell = sessionStorage.getItem(farewellKey) ?? '';
  sessionStorage.removeItem(farewellKey);
  return farewell;
}

/** Reloading leaves none of the rides in memory. */
export function signOut(why = ''): void {
  forgetToken();
  sessionStorage.setItem(farewellKey, why);
  location.reload();
}
