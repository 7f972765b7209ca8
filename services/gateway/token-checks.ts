import { LRUCache } from 'lru-cache';
import type { Caller } from '#shared/http/caller.ts';

/** A revoked token must stop working within a second, on every replica. */
const TRUST_MS = 750;
const IN_USE_MS = 5000;
const MAX_IN_USE = 5000;

export type AskAbout = (tokens: string[]) => Promise<(Caller | null)[]>;

/**
 * Knows whose each token in use is. When that knowledge is too old, one call renews it for all of them, so that a
 * class at work costs accounts no more calls than one student does.
 */
export class TokenChecks {
  readonly #askAbout: AskAbout;
  readonly #inUse = new LRUCache<string, true>({ max: MAX_IN_USE, ttl: IN_USE_MS, updateAgeOnGet: true });
  #known: { askedAt: number; callers: Promise<Map<string, Caller | null>> } | undefined;

  constructor(askAbout: AskAbout) {
    this.#askAbout = askAbout;
  }

  #current(): Promise<Map<string, Caller | null>> {
    if (!this.#known || performance.now() - this.#known.askedAt > TRUST_MS) {
      const tokens = [...this.#inUse.keys()];
      const answer = tokens.length > 0 ? this.#askAbout(tokens) : Promise.resolve([]);
      const callers = answer.then((each) => new Map(tokens.map((token, index) => [token, each[index] ?? null])));
      this.#known = { askedAt: performance.now(), callers };
    }
    return this.#known.callers;
  }

  /** `inItsTurn` wraps the call about a token that is not in use, and so may be made up. */
  async callerOf(
    token: string,
    inItsTurn: (ask: () => Promise<Caller | null>) => Promise<Caller | null>,
  ): Promise<Caller | null> {
    const isInUse = this.#inUse.get(token);
    const callers = await this.#current();
    const known = isInUse ? callers.get(token) : undefined;
    const caller =
      known !== undefined ? known : await inItsTurn(async () => (await this.#askAbout([token]))[0] ?? null);
    if (!caller) this.#inUse.delete(token);
    else if (!known) {
      // This answer is newer than the others in the map, so it is good for as long as they are.
      callers.set(token, caller);
      this.#inUse.set(token, true);
    }
    return caller;
  }

  forget(): void {
    this.#known = undefined;
  }
}
