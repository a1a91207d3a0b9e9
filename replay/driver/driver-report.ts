import { distanceMeters } from '../../geo/distance.js';
import { type FeatureCollection, lineFeatures, pointFeature } from '../geojson.js';
import { actorText, because } from '../ride/wording.js';
import { columns, counted, distance, duration, placeText } from '../text.js';
import type { DriverStory } from './explain-driver.js';
import { missedLines } from './missed-text.js';
import { suggestionLines } from './suggestions.js';
import { type JudgedFix, isDoubted, type RecordedTrack } from './track.js';

const fixesListed = 20;

function section(title: string, header: string[], rows: string[][], alignment = ''): string[] {
  return rows.length === 0
    ? ['', `${title}: none.`]
    : ['', title, ...columns([header, ...rows], alignment, '  ')];
}

function fixRow({ at, raw, filtered, verdict }: JudgedFix): string[] {
  return [
    at,
    placeText(raw),
    placeText(filtered),
    filtered ? distance(distanceMeters(raw, filtered)) : '',
    verdict,
  ];
}

function trackLines(
  { heartbeats, verdicts, rawMeters, filteredMeters, longestSilence, fixes }: RecordedTrack,
  isFull: boolean,
): string[] {
  if (heartbeats === 0) return ['', 'Track: no heartbeats.'];
  const doubted = fixes.filter(isDoubted).slice(-fixesListed / 2);
  const notable = new Set([...doubted, ...fixes.slice(doubted.length - fixesListed)]);
  const listed = isFull ? fixes : fixes.filter((fix) => notable.has(fix));
  return [
    '',
    `Track: ${counted(heartbeats, 'heartbeat')} (${Object.entries(verdicts)
      .map(([verdict, count]) => `${count} ${verdict}`)
      .join(', ')}).`,
    `  It is ${distance(rawMeters)} long as reported, and ${distance(filteredMeters)} once filtered.`,
    ...(longestSilence
      ? [`  The longest silence was ${duration(longestSilence.ms)}, from ${longestSilence.from}.`]
      : []),
    ...(listed.length < fixes.length
      ? ['  These are the latest fixes, and the latest that were doubted:']
      : []),
    ...columns([['time', 'raw', 'filtered', 'apart', 'verdict'], ...listed.map(fixRow)], 'lllr', '  '),
  ];
}

export function driverLines(
  { driverId, from, to, statuses, offers, suggestions, missed, track, notes }: DriverStory,
  isFull: boolean,
): string[] {
  const statusRows = statuses.map(({ at, status, rideId, actor, reason }, index) => {
    const lastedMs = Date.parse(statuses[index + 1]?.at ?? '') - Date.parse(at);
    return [
      at,
      status,
      Number.isNaN(lastedMs) ? '' : duration(lastedMs),
      rideId ?? '',
      actorText(actor) + because(reason),
    ];
  });
  const offerRows = offers.map(({ offeredAt, rideId, pickupEtaSeconds, status, closedAfterMs, reason }) => [
    offeredAt,
    rideId,
    pickupEtaSeconds === null ? '' : duration(pickupEtaSeconds * 1000),
    closedAfterMs === null ? 'open' : `${status} after ${duration(closedAfterMs)}${because(reason)}`,
  ]);
  return [
    `Driver ${driverId}, from ${from} to ${to}`,
    ...section('Statuses', ['time', 'status', 'for', 'ride', 'by'], statusRows, 'llr'),
    ...section('Offers', ['time', 'ride', 'pickup', 'outcome'], offerRows, 'llr'),
    ...suggestionLines(suggestions),
    ...(missed ? missedLines(missed, to) : []),
    ...trackLines(track, isFull),
    ...(notes.length > 0 ? ['', ...notes] : []),
  ];
}

export function driverGeoJson({ driverId, track }: DriverStory): FeatureCollection {
  const fixes = track.fixes.filter(({ verdict }) => verdict !== 'invalid');
  const features = [
    ...lineFeatures(
      fixes.map(({ raw }) => raw),
      { kind: 'raw', driverId },
    ),
    ...lineFeatures(
      fixes.flatMap(({ filtered }) => filtered ?? []),
      { kind: 'filtered', driverId },
    ),
    ...fixes
      .filter(isDoubted)
      .map(({ raw, at, verdict }) => pointFeature(raw, { kind: 'doubted', driverId, at, verdict })),
  ];
  return { type: 'FeatureCollection', features };
}
