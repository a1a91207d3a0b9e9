import type { FastifyInstance } from 'fastify';
import { Type } from 'typebox';
import { roadClasses } from '../../geo/streets/map-data.js';
import { bestPlaces, PlaceSearch } from '../../geo/streets/place-search.js';
import { InputError } from '../../schemas/input-error.js';
import { listOf } from '../http/answers.js';
import { closed, parsePoint, pointText } from '../http/fields.js';
import { addRoute } from '../http/route.js';
import { drawStreets, maxStreetsDrawn } from '../reads/street-drawing.js';
import type { Services } from '../services.js';

const defaultLimit = 10;
const latitude = Type.Number({ minimum: -90, maximum: 90 });
const longitude = Type.Number({ minimum: -180, maximum: 180 });
const bounds = Type.Object({ south: latitude, west: longitude, north: latitude, east: longitude }, closed);
const path = Type.String({ description: 'An encoded polyline, with five decimals.' });

const placesQuery = Type.Object(
  {
    q: Type.Optional(Type.String({ maxLength: 200, description: 'A street, an address or a name.' })),
    near: Type.Optional(pointText),
    at: Type.Optional(pointText),
    limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 50, default: defaultLimit })),
  },
  closed,
);

const drawing = Type.Object({
  maps: Type.Array(Type.Object({ digest: Type.String(), bounds, attribution: Type.String() })),
  streets: Type.Array(
    Type.Object({
      path,
      roadClass: Type.Enum(roadClasses),
      name: Type.Union([Type.String(), Type.Null()]),
      isOneWay: Type.Boolean({ description: 'If so, traffic goes as the path does.' }),
    }),
  ),
  waters: Type.Array(path),
  isComplete: Type.Boolean(),
});

export function addStreetRoutes(app: FastifyInstance, { markets }: Services): void {
  addRoute(app, {
    method: 'GET',
    url: '/v1/places',
    roles: ['rider', 'operator'],
    tag: 'Rides',
    operationId: 'listPlaces',
    summary: 'Search the street maps for a place',
    description:
      'With `q`: the best matches first, favouring those close to `near`. With `at`: the addresses, named places ' +
      'and streets within 200 m, the nearest address first. An item can be given as a pickup. With no map there are none.',
    query: placesQuery,
    answer: listOf(Type.Object({ lat: latitude, lng: longitude, label: Type.String() })),
    async handle({ query: { q, near, at, limit = defaultLimit } }) {
      if ((q === undefined) === (at === undefined)) throw new InputError('Query: give either q or at.');
      if (at !== undefined && near !== undefined)
        throw new InputError('Query: near goes with q, not with at.');
      const nearPoint = near === undefined ? undefined : parsePoint(near, 'near');
      const atPoint = at === undefined ? undefined : parsePoint(at, 'at');
      const searches = await Promise.all(markets.maps.map((map) => PlaceSearch.of(map)));
      const found = searches.flatMap((search) =>
        atPoint ? search.around(atPoint) : search.find(q ?? '', nearPoint),
      );
      return { items: bestPlaces(found, limit) };
    },
  });

  addRoute(app, {
    method: 'GET',
    url: '/v1/streets',
    roles: ['operator'],
    tag: 'Fleet',
    operationId: 'getStreets',
    summary: 'The maps in force, and their streets and waters within bounds',
    description: `Past ${maxStreetsDrawn} pieces of street the lesser classes are left out, and \`isComplete\` is false.`,
    query: bounds,
    answer: drawing,
    async handle({ query }) {
      if (query.south > query.north) throw new InputError('Query: south must not exceed north.');
      return drawStreets(markets.maps, query);
    },
  });
}
