import { distanceMeters, headingDegrees, interpolate, type Point } from '../../../geo/distance.js';
import type { Course } from '../../../geo/streets/routes.js';
import type { Fix } from '../../../schemas/types.generated.js';

/** A car that follows a course, and stays where it stops. */
export class SimulatedCar {
  /** The way that it faces. Null until it has moved. */
  heading: number | null = null;
  private points: readonly Point[];
  /** Of the drive's time, at each point. */
  private shares: readonly number[] = [1];
  private seconds = 0;
  private leftAtMs = 0;
  private arrivesAtMs = 0;
  /** The point that it is making for. Time only goes forward. */
  private next = 0;
  private speed = 0;

  constructor(place: Point) {
    this.points = [place];
  }

  isMovingAt(timeMs: number): boolean {
    return timeMs < this.arrivesAtMs;
  }

  /** How much of the drive is behind it. */
  shareAt(timeMs: number): number {
    return this.isMovingAt(timeMs) ? (timeMs - this.leftAtMs) / (this.arrivesAtMs - this.leftAtMs) : 1;
  }

  placeAt(timeMs: number): Point {
    const { points, shares } = this;
    const share = this.shareAt(timeMs);
    while (this.next < points.length && (shares[this.next] as number) <= share) this.passPoint();
    const [from, to] = [points[this.next - 1] as Point, points[this.next]];
    if (!to) return from;
    const start = shares[this.next - 1] as number;
    return interpolate(from, to, (share - start) / ((shares[this.next] as number) - start));
  }

  fixAt(timeMs: number): Fix {
    const { lat, lng } = this.placeAt(timeMs);
    const isMoving = this.isMovingAt(timeMs);
    const heading = isMoving ? this.heading : null;
    return { lat, lng, ts: timeMs, speed: isMoving ? this.speed : 0, heading, accuracy: null };
  }

  /** The course's own times are stretched to last `seconds`. */
  drive(course: Omit<Course, 'meters'>, nowMs: number, seconds: number): void {
    this.points = course.points;
    this.shares = course.secondsTo.map((to, at) =>
      course.seconds > 0 ? to / course.seconds : Math.min(at, 1),
    );
    this.seconds = seconds;
    this.leftAtMs = nowMs;
    this.arrivesAtMs = Math.round(nowMs + seconds * 1000);
    this.next = 0;
  }

  stop(nowMs: number): void {
    this.drive({ points: [this.placeAt(nowMs)], secondsTo: [0], seconds: 0 }, nowMs, 0);
  }

  private passPoint(): void {
    const [from, to] = [this.points[this.next] as Point, this.points[++this.next]];
    const meters = to ? distanceMeters(from, to) : 0;
    const seconds = this.seconds * ((this.shares[this.next] ?? 1) - (this.shares[this.next - 1] as number));
    this.speed = seconds > 0 ? meters / seconds : 0;
    if (to && (meters > 0 || this.points.length === 2)) this.heading = headingDegrees(from, to);
  }
}
