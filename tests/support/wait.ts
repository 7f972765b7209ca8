import { setTimeout as delay } from 'node:timers/promises';

/** Polls until `probe` returns something truthy, and returns that. A probe that throws is tried again. */
export async function until(what, probe, timeoutMs = 40_000) {
  const deadline = Date.now() + timeoutMs;
  let lastError: unknown;
  while (Date.now() < deadline) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      lastError = error;
    }
    await delay(25);
  }
  throw new Error(`Timed out waiting until ${what}`, { cause: lastError });
}

/** Waits until a job is in a state, or meets a condition, and returns it. */
export function jobWhen(api, id, condition) {
  const isMet = typeof condition === 'string' ? (job) => job.state === condition : condition;
  return until(`job ${id} is ${condition}`, async () => {
    const job = await api.get(`/v1/jobs/${id}`);
    if (isMet(job)) return job;
    throw new Error(`Last seen: ${JSON.stringify(job)}`);
  });
}
