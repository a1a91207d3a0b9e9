import type { MachineClocks } from '../../streams/clock/machine.js';

/** A machine whose clocks a test moves. `trueMs` is the time that none of them need show. */
export class FakeMachine implements MachineClocks {
  wallErrorMs = 0;
  private sleptMs = 0;
  private boots = 0;
  private bootedAtMs: number;

  constructor(public trueMs = Date.UTC(2026, 0, 5, 8)) {
    this.bootedAtMs = trueMs - 1000;
  }

  readonly wallMs = () => this.trueMs + this.wallErrorMs;
  readonly steadyMs = () => this.trueMs - this.bootedAtMs - this.sleptMs;
  readonly boot = () => ({ id: `boot-${this.boots}`, uptimeMs: this.trueMs - this.bootedAtMs });

  sleep(ms: number) {
    this.trueMs += ms;
    this.sleptMs += ms;
  }

  reboot(offForMs: number) {
    this.trueMs += offForMs;
    [this.bootedAtMs, this.sleptMs] = [this.trueMs, 0];
    this.boots++;
  }
}
