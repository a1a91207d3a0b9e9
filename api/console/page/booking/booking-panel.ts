import { newIdempotencyKey, type Ride } from '../../../client/index.js';
import { button } from '../dom.js';
import type { Send } from '../forms/command-form.js';
import { field, textInput } from '../forms/controls.js';
import { ask, askToDiscard } from '../forms/question.js';
import type { Host } from '../host.js';
import { notify } from '../notices.js';
import { confirmWish } from './doubts.js';
import { RideForm } from './ride-form.js';
import { blankWish, differences, type Wish, wishOf } from './wish.js';

/** A new ride. Closing it keeps it as a draft, which lasts until it is booked or cleared. */
export class BookingPanel extends RideForm {
  private readonly rider = textInput(128, { placeholder: 'From your records, and not a name' });

  /** `onEnd` is told when there is no draft left to keep. */
  constructor(
    host: Host,
    private readonly onEnd: () => void,
    earlier?: Ride,
  ) {
    super(host, 'Book a ride', 'Book');
    this.body.append(field('Rider id (optional)', this.rider));
    this.buttons.append(button('Clear', { class: 'quiet' }, () => void this.clear()));
    this.fields.show(earlier ? { ...wishOf(earlier), pickupAt: null } : blankWish);
    this.rider.value = earlier?.riderId ?? '';
  }

  get isWorthKeeping(): boolean {
    return this.hasInput || this.command.isInDoubt;
  }

  /** True if the dispatcher lets the draft go. */
  async discard(): Promise<boolean> {
    const inDoubt = 'The unfinished booking may have gone through. Look for it before you book it again.';
    const goesOn = this.command.isInDoubt
      ? await ask(inDoubt, 'Throw it away')
      : !this.hasInput || (await askToDiscard());
    if (goesOn) this.end();
    return goesOn;
  }

  dispose(): void {
    if (!this.isWorthKeeping) this.onEnd();
  }

  protected standingPrice(): null {
    return null;
  }

  protected async prepare(): Promise<Send | null> {
    const wish = this.fields.read();
    const { pickup } = wish;
    if (!pickup) throw new Error('Give a pickup.');
    if (!(await confirmWish(this.host, wish, differences(blankWish, wish)))) return null;
    const quote = await this.summary.quoteFor(wish);
    const riderId = this.rider.value.trim() || `caller-${newIdempotencyKey().slice(0, 10)}`;
    return async (idempotencyKey) => {
      const request = { ...wish, pickup, quote, riderId };
      this.booked(await this.withQuote(this.host.desk.request(request, { idempotencyKey })), wish);
    };
  }

  /** The form may have been changed while the answer was lost. That becomes an edit, and never a second ride. */
  private booked(ride: Ride, sent: Wish): void {
    const change = this.changesSince(sent);
    const isShown = this.element.isConnected;
    this.end();
    const isWhole = change !== null && Object.keys(change).length === 0;
    const partly = 'The ride was booked as it was first sent, without your later changes.';
    notify(isWhole ? 'The ride is booked.' : partly);
    if (!isShown) return;
    if (isWhole) this.host.open({ kind: 'ride', id: ride.id });
    else this.host.edit(ride, change ?? {}, `${partly} Check them, and save.`);
  }

  /** Null if a field is half filled. */
  private changesSince(sent: Wish): Partial<Wish> | null {
    try {
      return differences(sent, this.fields.read());
    } catch {
      return null;
    }
  }

  private async clear(): Promise<void> {
    if (await this.discard()) this.host.closePanel();
  }

  private end(): void {
    this.hasInput = false;
    this.command.abandon();
    this.onEnd();
  }
}
