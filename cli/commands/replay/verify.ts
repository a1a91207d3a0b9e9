import { describeWindow, notInLog } from '../../../replay/engine/coverage.js';
import { verdictLines } from '../../../replay/verify/verdict-text.js';
import { verifyLog } from '../../../replay/verify/verify.js';
import { onLog, printReport, type ReportFlags, windowOf } from './common.js';

export async function verify(flags: ReportFlags): Promise<void> {
  const window = windowOf(flags);
  const verdict = await onLog(flags, 'Verifying', async (storage, onProgress) => {
    const found = await verifyLog({ ...storage, ...window, onProgress });
    const isEmptyWindow =
      found.records + found.divergences + found.damagedSnapshots === 0 && (flags.from ?? flags.to);
    if (isEmptyWindow) throw await notInLog(storage, `There is nothing to verify${describeWindow(window)}.`);
    return found;
  });
  await printReport(flags, verdict, verdictLines);
  if (verdict.divergences + verdict.violations + verdict.damagedSnapshots > 0) process.exitCode = 1;
}
