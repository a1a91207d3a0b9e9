// Choosing a driver for a ride.
import { distanceMeters } from '../../../../geo/distance.js';
import { suits } from '../../../../schemas/needs.js';
import type { Driver, Ride } from '../../../client/index.js';
import { button, fill, h, isolated } from '../dom.js';
import type { Host } from '../host.js';
import { report } from '../notices.js';
import { distanceText, needsText, vehicleText } from '../words/format.js';
import { field, textInput } from './controls.js';
import { ask } from './question.js';

const suggested = 4;
const suggestionQuery = { status: 'available', radiusMeters: 50_000, limit: 100 } as const;

export class DriverField {
  readonly elements: HTMLElement[];
  private readonly input = textInput(128, { required: true });
  private readonly choices = h('div', { class: 'choices', role: 'group', 'aria-label': 'Nearest free cars' });

  constructor(
    private readonly host: Host,
    ride: Ride,
  ) {
    this.elements = [field('Driver', this.input), this.choices];
    this.suggest(ride).catch(report);
  }

  readonly choose = (driverId: string): void => {
    this.input.value = driverId;
    this.input.form?.querySelectorAll('input')[1]?.focus();
  };

  /** Throws unless there is such a driver, who may work. */
  async read(): Promise<Driver> {
    const driverId = this.input.value.trim();
    const driver = driverId === '' ? null : await this.host.roster.lookUp(driverId);
    if (!driver) throw new Error(`There is no driver “${driverId}”.`);
    if (driver.suspended) throw new Error(`${driverId} is suspended.`);
    return driver;
  }

  private async suggest(ride: Ride): Promise<void> {
    const { pickup } = ride;
    if (!pickup) return;
    const choice = ({ id, position }: Driver): HTMLElement => {
      const control = button(isolated(id), {}, () => this.choose(id));
      control.append(h('span', { class: 'hint' }, distanceText(distanceMeters(pickup, position ?? pickup))));
      return control;
    };
    const drivers = await this.host.desk.listDrivers({ near: pickup, ...suggestionQuery });
    const choices = drivers.filter(({ vehicle }) => suits(vehicle, ride)).slice(0, suggested);
    fill(
      this.choices,
      choices.length === 0 && h('p', { class: 'hint' }, 'No free car nearby suits this ride.'),
      ...choices.map(choice),
    );
  }
}

/** The desk may know better than the engine, so these are questions. `isSilent` matters only if the car is to go now. */
export async function confirmDriver(
  { id, vehicle }: Driver,
  ride: Ride,
  isSilent: boolean,
): Promise<boolean> {
  const doubts = [
    suits(vehicle, ride) ? [] : `The ride needs ${needsText(ride)}, and ${id} has ${vehicleText(vehicle)}.`,
    isSilent ? `${id} is silent: nobody knows where the car is, and an offer may not reach it.` : [],
  ].flat();
  return doubts.length === 0 || ask(`${doubts.join(' ')} Choose this car all the same?`, 'Choose it');
}
