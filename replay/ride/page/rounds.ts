import { distance, timeOfDay } from '../../text.js';
import type { Round, WeighedCar } from '../story.js';
import {
  outcomeLabel,
  queueTitle,
  reasonDetail,
  recomputedText,
  roundText,
  settingsText,
  shownOutcome,
} from '../wording.js';
import { mapOf, toneOf } from './map.js';
import { markup, type Markup } from './markup.js';

/** Cars further than the chosen one matter less, so only the next few widen the map. */
const runnersUpInView = 5;

/** Shown beside each figure where the table is too narrow for its head. */
const costNames = ['Pickup s', '+ Decline', '− Idle'];

function carRow(car: WeighedCar, round: Round, longestSeconds: number): Markup {
  const { driverId, pickupMeters, cost } = car;
  const tone = toneOf[shownOutcome(car, round)];
  const parts = cost
    ? markup`${[cost.pickupEtaSeconds, cost.declineRiskSeconds, cost.fairnessCreditSeconds].map((part, at) => markup`<td class="n" data-name="${costNames[at] ?? ''}">${part.toFixed(1)}</td>`)}
<td class="n cost" data-name="= Cost"><i class="${tone}" style="width:${(100 * Math.max(0, cost.total)) / longestSeconds}%"></i><b>${cost.total.toFixed(1)}</b></td>`
    : markup`<td class="unseen" colspan="4">not shown to the matcher</td>`;
  return markup`<tr class="is-${tone}"><th scope="row">${driverId}</th><td class="n">${distance(pickupMeters)}</td>${parts}
<td class="why"><i class="dot ${tone}"></i>${outcomeLabel(car, round)} <small>${reasonDetail(car, round)}</small></td></tr>`;
}

function queueTable(round: Round): Markup | null {
  const { queue } = round;
  if (!queue || queue.cars.length === 0) return null;
  const rows = queue.cars.map((car) => {
    const tone = toneOf[shownOutcome(car, round)];
    return markup`<tr class="is-${tone}"><td class="n" data-name="Place">${car.place}</td><th scope="row">${car.driverId}</th><td data-name="Since">${timeOfDay(car.since)}</td>
<td class="why"><i class="dot ${tone}"></i>${outcomeLabel(car, round)} <small>${reasonDetail(car, round)}</small></td></tr>`;
  });
  return markup`<p><b>${queueTitle(queue)}</b></p><div class="scroll"><table><thead><tr><th class="n">Place</th><th>Car</th><th>Since</th>
<th>Outcome</th></tr></thead><tbody>${rows}</tbody></table></div>`;
}

export function roundSection(round: Round, isOpen: boolean): Markup {
  const { number, at, attempt, source, pickup, cars } = round;
  const chosenIndex = cars.findIndex(({ outcome }) => outcome === 'chosen');
  const fit = chosenIndex < 0 ? cars : cars.slice(0, chosenIndex + 1 + runnersUpInView);
  const longestSeconds = Math.max(1, ...cars.map(({ cost }) => cost?.total ?? 0));
  const recomputed = recomputedText(round);
  const table = markup`<table><thead><tr><th>Car</th><th class="n">Distance</th><th class="n">${round.map ? 'Road' : 'Pickup'} s</th><th class="n">+ Decline</th>
<th class="n">− Idle</th><th class="n">= Cost</th><th>Outcome</th></tr></thead><tbody>${cars.map((car) => carRow(car, round, longestSeconds))}</tbody></table>`;
  return markup`<details class="card round"${isOpen && markup` open`}><summary><time>${timeOfDay(at)}</time><span>${roundText(round)}</span></summary>
<p class="muted" id="round-${number}">Attempt ${attempt}, at <code>${source}</code>. ${settingsText(round)}</p>${recomputed && markup`<p><b>${recomputed}</b></p>`}
<div class="beside">${mapOf({ label: `The cars near the pickup in round ${number}`, width: 340, height: 340, pickup, fit, round })}
<div class="scroll">${cars.length > 0 ? table : markup`<p class="muted">No car was near.</p>`}</div></div>${queueTable(round)}</details>`;
}
