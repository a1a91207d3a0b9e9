// Shares a market's cars among its districts as the requests are shared, and finds who has too few and too many.
import { cellCenter } from '../../../geo/cells.js';
import type { Point } from '../../../geo/distance.js';
import { NearestIndex } from '../../../geo/nearest-index.js';
import type {
  Balance,
  CellDemand,
  DistrictPlan,
  DistrictSummary,
  Vacancy,
} from '../../../schemas/types.generated.js';

/** The last hours' pattern weighs as much as this many recent requests, so it decides wherever those are few. */
const usualWeight = 100;
/** However many cars are idle, a district wants no more than this many for each ride that it expects. */
const maxCarsPerRide = 2;
/** So many can be sent to a district in one round. */
const maxVacancies = 12;
/** A spare car this near serves a part of a car's worth of demand from where it is. */
const coverMeters = 1200;
/** Parts this near one another can add up to a vacancy. */
const poolMeters = 2500;
/** The longest drive, which only a district with no car at all is worth. */
const maxDriveSeconds = 1800;
/** Where only this many rides are expected, which may be chance, a vacancy is worth half the drive. */
const doubtfulRides = 0.4;
/** This much of a car counts as one. */
const wholeCar = 0.75;

interface District {
  readonly summary: DistrictSummary;
  readonly centre: Point;
  readonly balance: Balance;
  /** The cars that it lacks, or if negative has over, and that no neighbour has yet made up or drawn on. */
  gap: number;
  vacancies: number;
}

const sumOf = <T>(items: readonly T[], valueOf: (item: T) => number): number =>
  items.reduce((sum, item) => sum + valueOf(item), 0);

/** `expectedOf` gives the rides that a cell can expect within the horizon. */
function forecast(cells: readonly CellDemand[]): { expectedOf: (cell: CellDemand) => number; total: number } {
  const [recent, usual] = [sumOf(cells, (cell) => cell.recent), sumOf(cells, (cell) => cell.usual)];
  const expectedOf = (cell: CellDemand): number =>
    usual > 0 ? (recent * (cell.recent + (usualWeight * cell.usual) / usual)) / (recent + usualWeight) : 0;
  return { expectedOf, total: recent };
}

/** Where demand is thin no district wants a whole car, but a few of them together do. */
function poolParts(districts: readonly District[]): void {
  const places = new NearestIndex<District>();
  for (const district of districts) places.set(district.summary.district, district.centre, district);
  for (const district of districts.filter(({ gap }) => gap > 0).sort((a, b) => b.gap - a.gap)) {
    const around = places.nearest(district.centre, Infinity, poolMeters);
    for (const { value: other, meters } of around) {
      const cover = meters <= coverMeters ? Math.min(district.gap, -other.gap) : 0;
      if (cover > 0) [district.gap, other.gap] = [district.gap - cover, other.gap + cover];
    }
    if (district.gap <= 0 || sumOf(around, ({ value }) => value.gap) < wholeCar) continue;
    district.vacancies++;
    let left = 1;
    for (const { value: other } of around) {
      const part = Math.min(left, Math.max(0, other.gap));
      [left, other.gap] = [left - part, other.gap - part];
    }
  }
}

/** They are spread over the district's cells by their demand. Each is worth less than the one before. */
function vacanciesOf(
  { summary, balance, vacancies }: District,
  weightOf: (cell: CellDemand) => number,
): Vacancy[] {
  const cells = summary.demand.map((demand) => ({ cell: demand.cell, weight: weightOf(demand), sent: 0 }));
  const { wantedCars, cars, knownRides, expectedRides } = balance;
  return Array.from({ length: Math.min(vacancies, maxVacancies) }, (_, before): Vacancy => {
    const best = cells.reduce((a, b) => (b.weight / (1 + 2 * b.sent) > a.weight / (1 + 2 * a.sent) ? b : a));
    best.sent++;
    const isBooked = cars + before < knownRides;
    const shortfall = (wantedCars - cars - before) / wantedCars;
    const certainty = expectedRides / (expectedRides + doubtfulRides);
    return {
      cell: best.cell,
      worthSeconds: maxDriveSeconds * (isBooked ? 1 : Math.cbrt(shortfall) * certainty),
    };
  });
}

/** Only districts that have a vacancy or a spare car. Known rides have first call on the cars. */
export function planDistricts(marketId: string, summaries: readonly DistrictSummary[]): DistrictPlan[] {
  const cells = summaries.flatMap(({ demand }) => demand);
  const { expectedOf, total } = forecast(cells);
  const uncalled = Math.max(0, sumOf(summaries, ({ cars }) => cars) - sumOf(cells, ({ known }) => known));
  const carsPerRide = total > 0 ? Math.min(maxCarsPerRide, uncalled / total) : 0;
  const districts = summaries.map((summary): District => {
    const { district, cars, demand } = summary;
    const [expectedRides, knownRides] = [sumOf(demand, expectedOf), sumOf(demand, ({ known }) => known)];
    const wantedCars = knownRides + carsPerRide * expectedRides;
    const vacancies = Math.max(0, Math.floor(wantedCars - cars));
    const balance = { district, expectedRides, knownRides, wantedCars, cars };
    return { summary, centre: cellCenter(district), balance, gap: wantedCars - cars - vacancies, vacancies };
  });
  poolParts(districts);
  return districts.flatMap((district): DistrictPlan | [] => {
    const vacancies = vacanciesOf(district, (cell) => cell.known + carsPerRide * expectedOf(cell));
    const spareCars = district.summary.idleCars.slice(
      0,
      Math.max(0, Math.floor(1 - wholeCar - district.gap)),
    );
    return vacancies.length + spareCars.length > 0
      ? { marketId, balance: district.balance, vacancies, spareCars }
      : [];
  });
}
