// Amounts are integers in a currency's minor unit. They are converted as text, so that nothing is rounded.
import { data } from 'currency-codes';

/** From ISO 4217. `Intl` knows only what is usually displayed, which for some, such as IDR, is less. */
const decimalsByCurrency = new Map([
  ...data.map(({ code, digits }) => [code, digits] as const),
  // In use since 2025, which is after the library's edition.
  ['XCG', 2],
]);

export function isCurrency(code: string): boolean {
  return decimalsByCurrency.has(code);
}

/** The first release took any three letters. */
function decimalsOf(currency: string): number {
  return decimalsByCurrency.get(currency) ?? 2;
}

/** 1250 is `12.50` in USD, `1250` in JPY and `1.250` in KWD. */
export function majorUnits(minor: number, currency: string): string {
  if (minor < 0) return `-${majorUnits(-minor, currency)}`;
  const decimals = decimalsOf(currency);
  const digits = String(minor).padStart(decimals + 1, '0');
  return decimals === 0 ? digits : `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`;
}

/** Takes a decimal point or comma. Null if it is no amount, or is finer than the currency. */
export function minorUnits(major: string, currency: string): number | null {
  const decimals = decimalsOf(currency);
  const [, whole, fraction = ''] = /^(\d{1,13})(?:[.,](\d+))?$/.exec(major.trim()) ?? [];
  if (whole === undefined || fraction.length > decimals) return null;
  return Number(whole + fraction.padEnd(decimals, '0'));
}

/** As `1018.50 USD`. */
export function money(minor: number, currency: string): string {
  return `${majorUnits(minor, currency)} ${currency}`;
}

/** As `$1,018.50`. */
export function moneyWithSymbol(minor: number, currency: string): string {
  const decimals = decimalsOf(currency);
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return new Intl.NumberFormat('en-US', { style: 'currency', currency, ...digits }).format(
    minor / 10 ** decimals,
  );
}
