// Finding a ride by its words. The console does so too, so this loads nothing of Node's.

type Labelled = { readonly label?: string | null } | null;

export interface RideText {
  readonly pickup: Labelled;
  readonly stops: readonly Labelled[];
  readonly dropoff: Labelled;
  readonly passenger: { readonly name?: string | null; readonly phone?: string | null } | null;
  readonly metadata: Readonly<Record<string, string>>;
}

function folded(text: string): string {
  return text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
}

const digitsOf = (text: string): string => text.replace(/\D/g, '');

/** Case and accents do not count, nor the spacing of a phone number. */
export function finderOf(text: string): (ride: RideText) => boolean {
  const wanted = folded(text.trim());
  const digits = /^[\d\s()+./-]+$/.test(text) ? digitsOf(text) : '';
  return ({ pickup, stops, dropoff, passenger, metadata }) => {
    const labels = [pickup, ...stops, dropoff].map((place) => place?.label);
    const texts = [...labels, passenger?.name, passenger?.phone, ...Object.values(metadata)];
    if (digits !== '' && digitsOf(passenger?.phone ?? '').includes(digits)) return true;
    return texts.some((each) => each && folded(each).includes(wanted));
  };
}
