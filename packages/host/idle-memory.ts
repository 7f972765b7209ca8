import { Session } from 'node:inspector/promises';

const CHECK_MS = 10_000;
/** The share of the time that a service may work and still count as idle. */
const IDLE_UTILISATION = 0.02;
const WORTH_RELEASING_BYTES = 8e6;

/** The one call by which V8 also shrinks its heap. The session is inside this process, and opens no port. */
async function collectGarbage(): Promise<void> {
  const session = new Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  session.disconnect();
}

/** V8 grows its heap for a burst of work, and collects only as more is allocated, so an idle service would keep it. */
export function releaseMemoryWhenIdle(): void {
  let before = performance.eventLoopUtilization();
  let lowestBytes = 0;
  setInterval(async () => {
    const isIdle = performance.eventLoopUtilization(before).utilization < IDLE_UTILISATION;
    before = performance.eventLoopUtilization();
    lowestBytes = Math.min(lowestBytes, process.memoryUsage.rss());
    if (!isIdle || process.memoryUsage.rss() < lowestBytes + WORTH_RELEASING_BYTES) return;
    await collectGarbage();
    lowestBytes = process.memoryUsage.rss();
  }, CHECK_MS).unref();
}
