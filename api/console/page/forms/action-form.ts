import { majorUnits } from '../../../../schemas/money.js';
import { distanceMeters } from '../../../../geo/distance.js';
import type { Driver, Ride } from '../../../client/index.js';
import { button, fill, h, onSubmit } from '../dom.js';
import { distanceText } from '../format.js';
import { notify, report } from '../notices.js';
import type { DeskAction } from './actions.js';
import { field, type Host, problemLine } from './parts.js';

export interface ActionForm {
  readonly element: HTMLFormElement;
  /** Null unless the form asks for a driver. */
  readonly chooseDriver: ((driverId: string) => void) | null;
}

const suggested = 4;
const suggestionQuery = { status: 'available', radiusMeters: 50_000, limit: 100 } as const;

function suits({ vehicle }: Driver, { vehicleClass, seats, features }: Ride): boolean {
  const hasFeatures = features.every((feature) => vehicle.features.includes(feature));
  return (vehicleClass ?? vehicle.class) === vehicle.class && vehicle.seats >= seats && hasFeatures;
}

function nearestFreeCars({ desk }: Host, ride: Ride, choose: (driverId: string) => void): HTMLElement {
  const element = h('div', { class: 'choices', role: 'group', 'aria-label': 'Nearest free cars' });
  const { pickup } = ride;
  if (!pickup) return element;
  const choice = ({ id, position }: Driver): HTMLElement => {
    const control = button(h('bdi', {}, id), {}, () => choose(id));
    control.append(h('span', { class: 'hint' }, distanceText(distanceMeters(pickup, position ?? pickup))));
    return control;
  };
  desk.listDrivers({ near: pickup, ...suggestionQuery }).then((drivers) => {
    const choices = drivers.filter((driver) => suits(driver, ride)).slice(0, suggested);
    fill(
      element,
      choices.length === 0 && h('p', { class: 'hint' }, 'No free car nearby suits this ride.'),
      ...choices.map(choice),
    );
  }, report);
  return element;
}

export function actionForm(
  host: Host,
  action: DeskAction,
  ride: Ride,
  offerId: string | null,
  onEnd: () => void,
): ActionForm {
  const { asks, needsReason = false, isDrastic } = action;
  const driver = h('input', { required: true, maxlength: 128, autocomplete: 'off' });
  // A fare that is given replaces what the tariff adds for waiting.
  const price = ride.price === null || ride.waitingSeconds ? '' : majorUnits(ride.price, ride.currency);
  const fare = h('input', {
    placeholder: 'As the tariff says',
    inputmode: 'decimal',
    autocomplete: 'off',
    value: price,
  });
  const reason = h('input', { required: needsReason, maxlength: 500, autocomplete: 'off' });
  const problem = problemLine();
  const chooseDriver = (driverId: string): void => {
    driver.value = driverId;
    reason.focus();
  };
  const element = h(
    'form',
    { class: 'card', 'aria-label': action.label },
    asks === 'driver' &&
      ride.status === 'scheduled' &&
      h('p', {}, 'This sends the car now, not at the booked time.'),
    asks === 'driver' && field('Driver', driver),
    asks === 'driver' && nearestFreeCars(host, ride, chooseDriver),
    asks === 'fare' && field(`Fare in ${ride.currency}`, fare),
    field(needsReason ? 'Reason' : 'Reason (optional)', reason),
    problem,
    h(
      'div',
      { class: 'buttons' },
      h('button', { class: isDrastic ? 'drastic' : 'primary' }, action.confirm),
      button('Back', { class: 'quiet' }, onEnd),
    ),
  );
  onSubmit(element, problem, async () => {
    const answers = {
      driverId: driver.value.trim(),
      fare: fare.value,
      reason: reason.value.trim() || undefined,
    };
    await action.run(host.desk, ride, answers, offerId ?? '');
    notify(action.done);
    if (element.isConnected) onEnd();
  });
  return { element, chooseDriver: asks === 'driver' ? chooseDriver : null };
}
