import { hasEnded, type Ride, type RideChange } from '../../../client/index.js';
import { button, setText } from '../dom.js';
import type { Send } from '../forms/command-form.js';
import { field, textInput } from '../forms/controls.js';
import { StaleGuard } from '../forms/stale-guard.js';
import type { Host, Item } from '../host.js';
import { notify } from '../notices.js';
import { rideSubject } from '../panels/ride-subject.js';
import { amountText } from '../words/format.js';
import { confirmWish } from './doubts.js';
import { RideForm } from './ride-form.js';
import { differences, pricedPart, type Wish, wishOf } from './wish.js';

/** Changes to a ride. Only the fields that were changed are sent, so another dispatcher's stand. */
export class EditPanel extends RideForm {
  readonly item: Item;
  private readonly reason = textInput(500);
  private readonly guard: StaleGuard<Ride>;
  /** The ride, as the form reads it back. */
  private base: Wish;

  constructor(
    host: Host,
    private ride: Ride,
    change: Partial<Wish> = {},
    why = '',
  ) {
    super(host, 'Edit the ride', 'Save');
    this.item = { kind: 'ride', id: ride.id };
    this.body.append(field('Reason (optional)', this.reason));
    this.buttons.append(button('Back', { class: 'quiet' }, () => this.stepBack()));
    this.guard = new StaleGuard(rideSubject(host, ride.id), ride, (latest) => this.rebase(latest));
    this.base = this.fill(ride, change);
    this.hasInput = Object.keys(change).length > 0;
    setText(this.problem, why);
  }

  get isDirty(): boolean {
    return this.hasInput;
  }

  stepBack(): boolean {
    this.host.open(this.item);
    return true;
  }

  dispose(): void {
    this.command.abandon();
  }

  protected standingPrice(wish: Wish): string | null {
    const stands = wish.price === this.base.price && pricedPart(wish) === pricedPart(this.base);
    return stands ? amountText(this.ride) : null;
  }

  protected async prepare(): Promise<Send | null> {
    const wish = this.fields.read();
    const { id, version, endedAt } = await this.guard.check();
    const change = differences(this.base, wish);
    if (endedAt !== null) throw new Error('The ride has ended, and can no longer be changed.');
    if (change.pickup === null) throw new Error('Give a pickup.');
    if (Object.keys(change).length === 0) throw new Error('Nothing has been changed.');
    if (!(await confirmWish(this.host, wish, change))) return null;
    const body: RideChange = {
      ...change,
      pickup: change.pickup,
      // Left out, an agreed price would give way to the tariff's.
      ...(this.standingPrice(wish) === null && { price: wish.price }),
      quote: await this.summary.quoteFor(wish),
      reason: this.reason.value.trim() || undefined,
    };
    return async (idempotencyKey) => {
      const amending = this.host.desk.amend(id, body, { idempotencyKey, ifVersion: version });
      await this.guard.explaining(this.withQuote(amending));
      notify('The ride was changed.');
      this.hasInput = false;
      if (this.element.isConnected) this.stepBack();
    };
  }

  /** Takes in what somebody else has changed, and keeps what was typed here. */
  private rebase(latest: Ride): void {
    const change = differences(this.base, this.fields.read());
    const { pickup, pickupAt, vehicleClass, seats, features } = wishOf(latest);
    const fixed = latest.startedAt === null ? {} : { pickup, pickupAt, vehicleClass, seats, features };
    this.ride = latest;
    this.base = this.fill(latest, { ...change, ...fixed });
    this.hasInput = !hasEnded(latest);
    if (this.element.isConnected) this.shown();
  }

  /** Gives the ride as the form reads it before the change. */
  private fill(ride: Ride, change: Partial<Wish>): Wish {
    this.fields.show(wishOf(ride));
    const base = this.fields.read();
    this.fields.show({ ...base, ...change });
    if (ride.startedAt !== null) this.fields.fixPickup();
    return base;
  }
}
