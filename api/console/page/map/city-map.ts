import {
  Map as MapLibre,
  NavigationControl,
  ScaleControl,
  setWorkerUrl,
  type StyleSpecification,
} from 'maplibre-gl';
import { distanceMeters } from '../../../../geo/distance.js';
import type { Bounds, Point, Settings } from '../../../client/index.js';
import { boundsAround, contains, grown, suits, wholeWorld } from '../model/bounds.js';
import type { LiveCity } from '../model/live-city.js';
import type { RideStore } from '../model/rides.js';
import { isConnected, notify, report } from '../notices.js';
import type { SignedIn } from '../sign-in.js';
import { coalesced, poll } from '../timing.js';
import { plainStyle } from './base-map.js';
import { addLayers, type Layers } from './layers.js';
import { onPointing, type PointerTarget } from './pointing.js';
import type { RideEnds } from './riders.js';

export interface Highlight extends RideEnds {
  readonly driverId: string | null;
}

export const noHighlight: Highlight = { pickup: null, dropoff: null, driverId: null };

const everyFewSecondsMs = 4000;
/** Notices a change of map. A move of the view asks at once. */
const streetsEveryMs = 120_000;
const cityZoom = 14;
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
  private highlighted = noHighlight;
  private ridersRevision = -1;
  private drawnStreets: Bounds | null = null;
  /** Of the street maps in force. */
  private mapCorners: Point[] = [];
  /** Until it has found the city, or has been moved by hand, the map watches the whole world. */
  private isSeeking = true;

  constructor(
    private readonly session: SignedIn,
    private readonly city: LiveCity,
    private readonly rides: RideStore,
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
      this.layers = addLayers(map, city.fleet, session.settings, baseMap !== null);
      this.highlight(this.highlighted);
      this.draw();
      this.tread();
      streets.now();
    });
    // Both mean that a snapshot is whole. Part of one would frame only part of the fleet.
    for (const event of ['synced', 'positions'] as const)
      session.desk.on(event, () => this.isSeeking && this.seek());
    setInterval(() => {
      if (document.hidden) return;
      if (this.isSeeking && city.fleet.cars.size === 0) this.seek();
      else this.tread();
    }, everyFewSecondsMs);
    onPointing(map, city, onPoint);
  }

  draw(): void {
    const { layers, city } = this;
    if (!layers) return;
    layers.cars.refresh();
    layers.drawIntentions(city.intentions);
    if (this.ridersRevision !== city.revision) layers.drawRiders(city.waiting.values());
    this.ridersRevision = city.revision;
  }

  highlight(highlight: Highlight): void {
    this.highlighted = highlight;
    this.layers?.drawTrip(highlight);
    this.layers?.cars.choose(highlight.driverId);
  }

  /** Moves the map only if one of them is out of view. */
  reveal(points: readonly Point[]): void {
    const bounds = boundsAround(points);
    if (!bounds || (!this.isSeeking && points.every((point) => contains(this.view, point)))) return;
    this.frame(bounds, this.isSeeking ? cityZoom : this.map.getZoom());
  }

  showWholeFleet(): void {
    const stop = this.session.desk.on('synced', () => {
      stop();
      this.seek();
    });
    this.city.watch(wholeWorld);
  }

  focus(): void {
    this.map.getCanvas().focus();
  }

  private get carPoints(): Point[] {
    return Array.from(this.city.fleet.cars.values(), ({ position }) => position);
  }

  private get ridePoints(): Point[] {
    return this.rides.all().flatMap(({ pickup, dropoff }) => [pickup, dropoff].filter((end) => end !== null));
  }

  /** Frames the cars. Until there are any, the latest rides, the markets or the street maps show where they will be. */
  private seek(): void {
    const cars = boundsAround(this.carPoints);
    const bounds =
      cars ??
      boundsAround(this.ridePoints) ??
      boundsAround(cornersOf(this.session.settings)) ??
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
    const streets = await this.session.desk.getStreets(bounds);
    this.drawnStreets = bounds;
    this.mapCorners = streets.maps.flatMap(({ bounds: { south, west, north, east } }) => [
      { lat: south, lng: west },
      { lat: north, lng: east },
    ]);
    layer.draw(streets);
    this.tread();
  }

  private async readSurge(): Promise<void> {
    const { desk } = this.session;
    if (this.isSeeking || !isConnected(desk)) return;
    const { lat, lng } = this.map.getCenter().wrap();
    const reachMeters = distanceMeters({ lat, lng }, { lat: this.view.south, lng: this.view.west });
    // The API refuses 0,0.
    const near = { lat: lat || 1e-6, lng };
    const cells = await desk.listSurge({ near, radiusMeters: Math.min(maxSurgeRadiusMeters, reachMeters) });
    this.layers?.drawSurge(cells);
  }
}
