import { expect, test } from 'vitest';
import { type Metres, Sketch } from '../../test/support/street-maps.js';
import { distanceMeters } from '../distance.js';
import { bestPlaces, PlaceSearch } from './place-search.js';

const sketch = new Sketch();
const names = [
  'Broadway',
  'West 34th Street',
  '5th Avenue',
  'Rue de l’Église',
  'Große Straße',
  'Station Road',
];
names.forEach((name, at) => {
  sketch.way(
    [
      [0, 500 * at],
      [3000, 500 * at],
    ],
    { name },
  );
  sketch.way([
    [0, 500 * at],
    [0, 500 * at + 500],
  ]);
});
const address = (place: Metres, number: string, street: string, more = {}) =>
  sketch.node(place, { 'addr:housenumber': number, 'addr:street': street, ...more });
address([100, 1010], '350', '5th Avenue', { name: 'Empire State Building', building: 'yes' });
address([160, 1010], '352;354', '5th Avenue');
address([100, 510], '5', 'West 34th Street');
address([100, 2010], '12a', 'Große Straße');
sketch.node([200, 20], { name: 'Café Müller', amenity: 'cafe' });
sketch.node([2800, 20], { name: 'Café Müller', amenity: 'cafe' });
sketch.node([900, 20], { name: 'Broadway Bagels\n<b>', shop: 'bakery' });
const search = await PlaceSearch.of(await sketch.build());
const find = (text: string, near?: Metres) => bestPlaces(search.find(text, near && sketch.at(near)), 10);

test.each([
  ['broadway', 'Broadway'],
  ['BRODWAY', 'Broadway'],
  ['Braodway', 'Broadway'],
  ['broa', 'Broadway'],
  ['w 34 st', 'West 34th Street'],
  ['fifth avenue', '5th Avenue'],
  ['5th Avenue', '5th Avenue'],
  ['350 5th Ave', '350 5th Avenue'],
  ['354 Fifth Avenue', '352;354 5th Avenue'],
  ['999 5th Avenue', '5th Avenue'],
  ['grosse strasse 12A', '12a Große Straße'],
  ["rue de l'eglise", 'Rue de l’Église'],
  ['station rd', 'Station Road'],
  ['cafe muller', 'Café Müller'],
  ['empire stat', 'Empire State Building, 350 5th Avenue'],
  ['bagels', 'Broadway Bagels <b>'],
])('"%s" finds %s first', (text, label) => {
  expect(find(text)[0]?.label).toBe(label);
});

test.each(['', '   ', '!?', 'zzzzqqq', '__proto__', '12345'])('"%s" finds nothing', (text) => {
  expect(find(text)).toEqual([]);
});

test('of two with one name, the nearer comes first', () => {
  for (const near of [
    [0, 0],
    [3000, 0],
  ] as const) {
    const [first, second] = find('cafe muller', near).map((place) =>
      Math.round(distanceMeters(place, sketch.at(near)) / 100),
    );
    expect([first, second]).toEqual([2, 28]);
  }
});

test('a point is named by its nearest address, or else by its street', () => {
  const labels = (place: Metres) => bestPlaces(search.around(sketch.at(place)), 10).map(({ label }) => label);
  expect(labels([150, 1000])).toEqual([
    '352;354 5th Avenue',
    'Empire State Building, 350 5th Avenue',
    '5th Avenue',
  ]);
  expect(labels([1500, 1030])).toEqual(['5th Avenue']);
  expect(labels([9000, 9000])).toEqual([]);
});
