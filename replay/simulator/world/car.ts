import { distanceMeters, headingDegrees, interpolate, type Point } from '../../../geo/distance.js';
import type { Fix } from '../../../schemas/types.generated.js';

/** A car that goes in straight lines at a steady speed, and stays where it stops. */
export class SimulatedCar {
  private from: Point;
  private leftAtMs = 0;
  private arrivesAtMs = 0;
  private speed = 0;
  private heading = 0;

  constructor(private to: Point) {
    this.from = to;
  }

  placeAt(timeMs: number): Point {
    if (timeMs >= this.arrivesAtMs) return this.to;
    return interpolate(this.from, this.to, (timeMs - this.leftAtMs) / (this.arrivesAtMs - this.leftAtMs));
  }

  fixAt(timeMs: number): Fix {
    const { lat, lng } = this.placeAt(timeMs);
    const isMoving = timeMs < this.arrivesAtMs;
    const heading = isMoving ? this.heading : null;
    return { lat, lng, ts: timeMs, speed: isMoving ? this.speed : 0, heading, accuracy: null };
  }

  drive(to: Point, nowMs: number, seconds: number): void {
    this.from = this.placeAt(nowMs);
    this.to = to;
    this.leftAtMs = nowMs;
    this.arrivesAtMs = Math.round(nowMs + seconds * 1000);
    this.speed = seconds > 0 ? distanceMeters(this.from, to) / seconds : 0;
    this.heading = headingDegrees(this.from, to);
  }

  stop(nowMs: number): void {
    this.drive(this.placeAt(nowMs), nowMs, 0);
  }
}
