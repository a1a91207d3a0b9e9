import { randomBytes } from 'node:crypto';
import { hasEnded, type Ride } from '../../../api/client/index.js';
import type { City } from '../../../replay/simulator/demand/cities.js';
import { printText } from '../../output.js';
import { moneyWithSymbol } from '../../../schemas/money.js';

const linesBetweenReminders = 50;

function detailOf(ride: Ride): string {
  const { status, driverId, price, fare, currency, surgeMultiplier } = ride;
  const surge = surgeMultiplier > 1 ? `, surge ${surgeMultiplier}x` : '';
  if (status === 'searching')
    return price === null ? 'on the meter' : moneyWithSymbol(price, currency) + surge;
  if (status === 'completed')
    return `${driverId}${fare === null ? '' : `, ${moneyWithSymbol(fare, currency)}${surge}`}`;
  if (status === 'scheduled') return `for ${ride.pickupAt}`;
  return status === 'cancelled' ? `by the ${ride.cancelledBy}` : (driverId ?? '');
}

/** Prints the demo's rides as they happen, and how to join in. */
export class Narrator {
  private readonly told = new Map<string, number>();
  private lines = 0;

  constructor(
    private readonly url: string,
    private readonly tokens: { readonly operator: string; readonly rider: string },
    private readonly city: City,
  ) {}

  welcome({ drivers, speed }: { readonly drivers: number; readonly speed: number }): void {
    printText(
      `Hailstream is at ${this.url} with ${drivers} simulated cars, at ${speed} times real speed. Ctrl-C stops it.`,
    );
    this.invite();
  }

  /** Every step of a visitor's ride, but only the main ones of the crowd's. */
  tell(ride: Ride): void {
    const { id, version, status, riderId } = ride;
    if (this.told.get(id) === version) return;
    if (hasEnded(ride)) this.told.delete(id);
    else this.told.set(id, version);
    const isSimulated = /^rider-\d+$/.test(riderId ?? '');
    if (isSimulated && status !== 'matched' && !hasEnded(ride)) return;
    const time = new Date().toTimeString().slice(0, 8);
    const who = (riderId ?? 'street hail').padEnd(11);
    printText(
      `${time} ${isSimulated ? ' ' : '*'} ride ${id}  ${who} ${status.padEnd(11)} ${detailOf(ride)}`.trimEnd(),
    );
    if (++this.lines % linesBetweenReminders === 0) this.invite();
  }

  private invite(): void {
    const [pickup, dropoff] = this.city.hubs;
    const curl = [
      `curl ${this.url}/v1/requests`,
      `-H 'Authorization: Bearer ${this.tokens.rider}'`,
      `-H 'Idempotency-Key: ${randomBytes(4).toString('hex')}'`,
      `-H 'Content-Type: application/json'`,
      `-d '${JSON.stringify({ pickup, dropoff })}'`,
    ];
    printText(`\nWatch the city in the console:\n\n${this.url}/#token=${this.tokens.operator}\n`);
    printText(`Request a ride of your own, which is marked * below:\n\n${curl.join(' ')}\n`);
  }
}
