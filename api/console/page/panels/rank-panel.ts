import { circleAround } from '../../../../geo/areas.js';
import type { Driver } from '../../../client/index.js';
import { button, fill, h, setText } from '../dom.js';
import type { Action } from '../forms/action-form.js';
import { countInput, field } from '../forms/controls.js';
import type { Subject } from '../forms/stale-guard.js';
import type { Host } from '../host.js';
import { vehicleText } from '../words/format.js';
import { problemNames, wordsFor } from '../words/names.js';
import { shortTimeText } from '../words/times.js';
import { ActingPanel } from './acting-panel.js';
import { linkTo, panelFrame } from './parts.js';

type Queue = readonly Driver[];

const placeIn = (queue: Queue, driverId: string): number => queue.findIndex(({ id }) => id === driverId) + 1;

/** Cars that join the tail change nobody's place. */
function queueSubject({ desk }: Host, zoneId: string): Subject<Queue> {
  return {
    name: 'the queue',
    read: () => desk.getRank(zoneId),
    changes(before, after) {
      const moved = before.find(({ id }, at) => after[at]?.id !== id);
      if (!moved) return [];
      const place = placeIn(after, moved.id);
      return [place === 0 ? `${moved.id} has left it.` : `${moved.id} is now at place ${place}.`];
    },
  };
}

function moving({ desk }: Host, zoneId: string, driverId: string): Action<Queue> {
  return {
    label: `Move ${driverId}`,
    confirm: 'Move the car',
    done: 'The car was moved.',
    needsReason: true,
    appliesTo: (queue) => placeIn(queue, driverId) > 0,
    details(queue) {
      const input = countInput(placeIn(queue, driverId), queue.length);
      return {
        elements: [field(`New place for ${driverId}`, input)],
        prepare({ reason = '' }) {
          const place = input.valueAsNumber;
          return (idempotencyKey) => desk.moveInRank(zoneId, driverId, place, reason, { idempotencyKey });
        },
      };
    },
  };
}

/** One rank's queue, head first. */
export class RankPanel extends ActingPanel<Queue> {
  readonly element: HTMLElement;
  private readonly list = h('ol', { class: 'queue', 'aria-label': 'Queue' });
  private readonly count = h('p', { class: 'hint' }, 'Looking…');

  constructor(host: Host, zoneId: string) {
    super(host, { kind: 'rank', id: zoneId }, queueSubject(host, zoneId), []);
    this.element = panelFrame(
      host,
      this.first,
      h('div', { class: 'body' }, this.count, this.bar.element, this.list),
    );
  }

  shown(): void {
    const zone = this.host.rulebook.zones.find(({ id }) => id === this.item.id);
    if (zone) this.host.reveal([circleAround(zone.area).center]);
  }

  protected async read(): Promise<void> {
    const queue = await this.host.desk.getRank(this.item.id);
    if (!this.element.isConnected) return;
    setText(
      this.count,
      queue.length === 0
        ? 'No car is in this queue.'
        : `${queue.length} in the queue. The first gets the next ride.`,
    );
    this.bar.show(queue);
    this.host.highlight({ queue: queue.map(({ position }) => position) });
    const next = h('ol', {}, ...queue.map((driver) => this.entryOf(driver)));
    if (next.innerHTML === this.list.innerHTML) return;
    const focused = this.list.contains(document.activeElement) ? document.activeElement?.outerHTML : null;
    fill(this.list, ...next.children);
    if (focused)
      (
        [...this.list.querySelectorAll('button')].find(({ outerHTML }) => outerHTML === focused) ?? this.first
      ).focus();
  }

  private entryOf({ id, vehicle, rank, position, problem }: Driver): HTMLElement {
    const { host } = this;
    const since = rank ? `since ${shortTimeText(rank.since, host.rulebook.at(position).timeZone)}` : [];
    const detail = [problem ? wordsFor(problemNames, problem) : [], since, vehicleText(vehicle)]
      .flat()
      .join(' · ');
    const move = button('Move', { 'aria-label': `Move ${id}` }, () =>
      this.bar.open(moving(host, this.item.id, id)),
    );
    return h(
      'li',
      {},
      h('div', {}, linkTo(host, { kind: 'driver', id }), h('p', { class: 'hint' }, detail)),
      move,
    );
  }
}
