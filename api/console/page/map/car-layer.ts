// A GeoJSON source would be cut into tiles again for each change. Here a change is one upload, and the
// graphics card moves the cars in between, so a frame costs the script the same for any size of fleet.
import type { CustomLayerInterface, Map as MapLibre } from 'maplibre-gl';
import { type DrawnFleet, type MercatorPoint, spotOf } from '../model/fleet.js';
import { carProgram, noHeading } from './car-program.js';
import { channelsOf } from './palette.js';

const colorIndex = { offline: 0, available: 1, offered: 2, busy: 3 };
const floatsPerCar = 8;
const frameGapMs = 30;

interface GlResources {
  readonly program: WebGLProgram;
  readonly buffer: WebGLBuffer;
  readonly layout: WebGLVertexArrayObject;
}

/** The width of the world in CSS pixels. */
export function worldPixels(map: MapLibre): number {
  return 512 * 2 ** map.getZoom();
}

/** It does its own projection, so the map must stay flat with north up. */
export class CarLayer implements CustomLayerInterface {
  readonly id = 'hailstream-cars';
  readonly type = 'custom';
  private resources: GlResources | null = null;
  private chosenId: string | null = null;
  private nextFrame: ReturnType<typeof setTimeout> | undefined;
  /** 32-bit floats are too coarse for the globe or the page's age, so the upload has its own origin and time. */
  private uploaded = { revision: -1, count: 0, origin: { x: 0, y: 0 }, atMs: 0, stillAtMs: 0 };

  constructor(
    private readonly map: MapLibre,
    private readonly fleet: DrawnFleet,
  ) {}

  choose(driverId: string | null): void {
    this.chosenId = driverId;
    this.uploaded.revision = -1;
    this.refresh();
  }

  refresh(): void {
    if (this.uploaded.revision !== this.fleet.revision) this.map.triggerRepaint();
  }

  onAdd(_map: MapLibre, gl: WebGL2RenderingContext): void {
    const resources = { program: carProgram(gl), buffer: gl.createBuffer(), layout: gl.createVertexArray() };
    gl.bindVertexArray(resources.layout);
    gl.bindBuffer(gl.ARRAY_BUFFER, resources.buffer);
    for (const index of [0, 1]) {
      gl.enableVertexAttribArray(index);
      gl.vertexAttribPointer(index, 4, gl.FLOAT, false, 4 * floatsPerCar, 16 * index);
    }
    gl.bindVertexArray(null);
    gl.useProgram(resources.program);
    gl.uniform3fv(
      gl.getUniformLocation(resources.program, 'colors'),
      Object.keys(colorIndex).flatMap(channelsOf),
    );
    this.resources = resources;
    this.uploaded.revision = -1;
  }

  render(gl: WebGL2RenderingContext): void {
    if (!this.resources) return;
    const { map } = this;
    const { program, buffer, layout } = this.resources;
    const center = spotOf(map.getCenter().wrap());
    const nowMs = performance.now();
    if (this.uploaded.revision !== this.fleet.revision) {
      gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
      gl.bufferData(gl.ARRAY_BUFFER, this.pack(center, nowMs), gl.DYNAMIC_DRAW);
    }
    const { origin, count, atMs, stillAtMs } = this.uploaded;
    const ratio = map.getPixelRatio();
    const reach = 2 * worldPixels(map) * ratio;
    const crowding = count > 1500 ? 0.65 : 1;
    const sizePixels = Math.max(9, Math.min(28, 3.5 * map.getZoom() - 24) * crowding);
    const uniform = (name: string): WebGLUniformLocation | null => gl.getUniformLocation(program, name);
    gl.useProgram(program);
    gl.uniform2f(uniform('origin'), shortWay(origin.x - center.x), origin.y - center.y);
    gl.uniform2f(uniform('scale'), reach / gl.drawingBufferWidth, -reach / gl.drawingBufferHeight);
    gl.uniform1f(uniform('nowMs'), nowMs - atMs);
    gl.uniform1f(uniform('size'), sizePixels * ratio);
    gl.disable(gl.DEPTH_TEST);
    gl.bindVertexArray(layout);
    gl.drawArrays(gl.POINTS, 0, count);
    gl.bindVertexArray(null);
    clearTimeout(this.nextFrame);
    if (nowMs < stillAtMs) this.nextFrame = setTimeout(() => map.triggerRepaint(), frameGapMs);
  }

  private pack(origin: MercatorPoint, atMs: number): Float32Array {
    const { cars, revision } = this.fleet;
    const floats = new Float32Array(cars.size * floatsPerCar);
    let stillAtMs = 0;
    let at = 0;
    for (const { id, from, to, heardMs, glideMs, headingRadians, status, isOld } of cars.values()) {
      const x = shortWay(to.x - origin.x);
      floats[at++] = x + from.x - to.x;
      floats[at++] = from.y - origin.y;
      floats[at++] = x;
      floats[at++] = to.y - origin.y;
      floats[at++] = heardMs - atMs;
      floats[at++] = glideMs;
      floats[at++] = isOld ? noHeading : (headingRadians ?? noHeading);
      floats[at++] = colorIndex[isOld ? 'offline' : status] + (id === this.chosenId ? 4 : 0);
      stillAtMs = Math.max(stillAtMs, heardMs + glideMs);
    }
    this.uploaded = { revision, count: cars.size, origin, atMs, stillAtMs };
    return floats;
  }
}

function shortWay(dx: number): number {
  return dx - Math.round(dx);
}
