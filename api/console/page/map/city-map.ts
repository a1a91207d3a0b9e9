import {
  Map as MapLibre,
  NavigationControl,
  ScaleControl,
  setWorkerUrl,
  type StyleSpecification,
} from 'maplibre-gl';
import { distanceMeters } from '../../../../geo/distance.js';
import type { Bounds, Point, Settings } from '../../../client/index.js';
import { isConnected } from '../connection.js';
import type { Host } from '../host.js';
import { boundsAround, contains, grown, suits, wholeWorld } from '../model/bounds.js';
import type { LiveCity } from '../model/live-city.js';
import { everyonesPlaces } from '../model/whereabouts.js';
import { notify, report } from '../notices.js';
import { coalesced, poll } from '../timing.js';
import { plainStyle } from './base-map.js';
import type { Highlight } from './highlight.js';
import { addLayers, type Layers } from './layers.js';
import { onPointing, type PointerTarget } from './pointing.js';

const everyFewSecondsMs = 4000;
/** Notices a change of map. A move of the view asks at once. */
const streetsEveryMs = 120_000;
const cityZoom = 14;
/** Left out of the first view, so that one wild fix does not shrink the city to a dot. */
const strayShare = 0.01;
const maxSurgeRadiusMeters = 50_000;

function cornersOf({ markets }: Settings): Point[] {
  return markets
    .flatMap(({ area }) => (area.type === 'Polygon' ? area.coordinates : area.coordinates.flat()).flat())
    .map(([lng = 0, lat = 0]) => ({ lat, lng }));
}

function createMap(style: StyleSpecification | null): MapLibre {
  setWorkerUrl(new URL('map-worker.js', import.meta.url).href);
  const map = new MapLibre({
    container: 'map',
    style: style ?? plainStyle(),
    center: [0, 25],
    zoom: 1,
    maxZoom: 18,
    maxPitch: 0,
    dragRotate: false,
    attributionControl: style ? { compact: false } : false,
    locale: { 'Map.Title': 'Map. Arrows move it, plus and minus zoom, and Enter picks its middle.' },
  });
  map.touchZoomRotate.disableRotation();
  map.keyboard.disableRotation();
  map.addControl(new NavigationControl({ showCompass: false }), 'top-right');
  map.addControl(new ScaleControl(), 'bottom-left');
  void map.once('error', ({ error }) => notify(`Part of the map could not be drawn. ${error.message}`));
  return map;
}

/** Draws the live city, and keeps what is watched in step with what is in view. Throws without WebGL. */
export class CityMap {
  view = wholeWorld;
  private readonly map: MapLibre;
  private layers: Layers | null = null;
  private highlighted: Highlight = {};
  private ridersRevision = -1;
  private drawnStreets: Bounds | null = null;
  /** Of the street maps in force. */
  private mapCorners: Point[] = [];
  /** Until it has found the city, or has been moved by hand, the map watches the whole world. */
  private isSeeking = true;

  constructor(
    private readonly host: Host,
    private readonly city: LiveCity,
    baseMap: StyleSpecification | null,
    onPoint: (pointed: PointerTarget) => void,
  ) {
    const map = (this.map = createMap(baseMap));
    const surge = poll(everyFewSecondsMs, () => this.readSurge(), report);
    const streets = poll(streetsEveryMs, () => this.readStreets(), report);
    const follow = coalesced(300, () => {
      if (this.isSeeking) return;
      const [[west, south], [east, north]] = map.getBounds().toArray();
      this.view = grown({ south, west, north, east }, 0);
      city.look(this.view);
      city.onChange();
      surge.now();
      if (!this.drawnStreets || !suits(this.drawnStreets, this.view)) streets.now();
    });
    map.on('moveend', follow);
    map.on('movestart', ({ originalEvent }) => originalEvent instanceof UIEvent && (this.isSeeking = false));
    void map.once('style.load', () => {
      this.layers = addLayers(map, city.fleet, host, baseMap !== null);
      this.drawHighlight();
      this.draw();
      this.tread();
      streets.now();
    });
    // Both mean that a snapshot is whole. Part of one would frame only part of the fleet.
    for (const event of ['synced', 'positions'] as const)
      host.desk.on(event, () => this.isSeeking && this.seek());
    setInterval(() => {
      if (document.hidden) return;
      if (this.isSeeking && city.fleet.cars.size === 0) this.seek();
      else this.tread();
    }, everyFewSecondsMs);
    onPointing(map, city, onPoint);
  }

  /** Null until the map has found the city. */
  get middle(): Point | null {
    return this.isSeeking ? null : this.center;
  }

  draw(): void {
    const { layers, city } = this;
    if (!layers) return;
    layers.cars.refresh();
    layers.drawZones(this.view);
    layers.drawOldCars(city.fleet.oldCars.filter(({ position }) => contains(this.view, position)));
    layers.drawIntentions(city.intentions);
    if (this.ridersRevision !== city.revision) layers.drawRiders(city.waiting.values());
    this.ridersRevision = city.revision;
  }

  highlight(highlight: Highlight): void {
    if (JSON.stringify(highlight) === JSON.stringify(this.highlighted)) return;
    this.highlighted = highlight;
    this.drawHighlight();
  }

  /** Moves the map only if one of them is out of view. */
  reveal(points: readonly Point[]): void {
    const bounds = boundsAround(points);
    if (!bounds || (!this.isSeeking && points.every((point) => contains(this.view, point)))) return;
    this.frame(bounds, this.isSeeking ? cityZoom : this.map.getZoom());
  }

  async showWholeFleet(): Promise<void> {
    const bounds = boundsAround(await everyonesPlaces(this.host.desk, this.center));
    if (bounds) this.frame(bounds, cityZoom);
    else notify('No car is reporting, and no rider is waiting.');
  }

  focus(): void {
    this.map.getCanvas().focus();
  }

  private get center(): Point {
    const { lat, lng } = this.map.getCenter().wrap();
    // The API refuses 0,0.
    return { lat: lat || 1e-6, lng };
  }

  private get carPoints(): Point[] {
    return Array.from(this.city.fleet.cars.values(), ({ position }) => position);
  }

  private get ridePoints(): Point[] {
    return this.host.rides
      .all()
      .flatMap(({ pickup, dropoff }) => [pickup, dropoff].filter((end) => end !== null));
  }

  private drawHighlight(): void {
    const { driverId = null, queue = [] } = this.highlighted;
    this.layers?.drawTrip(this.highlighted);
    this.layers?.drawQueue(queue);
    this.layers?.cars.choose(driverId);
  }

  /** Frames the cars. Until there are any, the latest rides, the markets or the street maps show where they will be. */
  private seek(): void {
    const cars = boundsAround(this.carPoints, strayShare);
    const bounds =
      cars ??
      boundsAround(this.ridePoints, strayShare) ??
      boundsAround(cornersOf(this.host.rulebook.settings)) ??
      boundsAround(this.mapCorners);
    if (bounds) this.frame(bounds, cityZoom, cars !== null);
    this.tread();
  }

  private frame({ south, west, north, east }: Bounds, maxZoom: number, endsSeeking = true): void {
    const animate = !this.isSeeking;
    if (endsSeeking) this.isSeeking = false;
    this.map.resize().fitBounds([west, south, east, north], { padding: 44, maxZoom, animate, duration: 500 });
  }

  private tread(): void {
    if (this.mapCorners.length > 0) this.layers?.ground?.clear();
    else this.layers?.ground?.tread([...this.carPoints, ...this.ridePoints]);
  }

  private async readStreets(): Promise<void> {
    const layer = this.layers?.streets;
    if (!layer) return;
    const bounds = grown(this.view, 0.3);
    const streets = await this.host.desk.getStreets(bounds);
    this.drawnStreets = bounds;
    this.mapCorners = streets.maps.flatMap(({ bounds: { south, west, north, east } }) => [
      { lat: south, lng: west },
      { lat: north, lng: east },
    ]);
    layer.draw(streets);
    this.tread();
  }

  private async readSurge(): Promise<void> {
    const { desk } = this.host;
    if (this.isSeeking || !isConnected(desk)) return;
    const near = this.center;
    const reachMeters = distanceMeters(near, { lat: this.view.south, lng: this.view.west });
    const cells = await desk.listSurge({ near, radiusMeters: Math.min(maxSurgeRadiusMeters, reachMeters) });
    this.layers?.drawSurge(cells);
  }
}
