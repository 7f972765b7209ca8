export interface TurnLimits {
  /** How many one key may have under way. */
  atOnce: number;
  /** How many more of its own may wait behind those. */
  waiting: number;
}

/**
 * Lets each key have only a few things under way, and queues its others behind them. Unlike a rate limit it never
 * slows a client that waits for its answers, yet a flood from one key takes no more of a service than anyone else's.
 */
export class Turns {
  readonly #limits: TurnLimits;
  readonly #keys = new Map<string, { underWay: number; waiting: (() => void)[] }>();

  constructor(limits: TurnLimits) {
    this.#limits = limits;
  }

  /** Resolves with how to give the turn back. Undefined if too many are waiting already. */
  take(key: string): Promise<() => void> | undefined {
    const state = this.#keys.getOrInsert(key, { underWay: 0, waiting: [] });
    const giveBack = (): void => {
      const next = state.waiting.shift();
      if (next) next();
      else if (--state.underWay === 0) this.#keys.delete(key);
    };
    if (state.underWay < this.#limits.atOnce) {
      state.underWay++;
      return Promise.resolve(giveBack);
    }
    if (state.waiting.length >= this.#limits.waiting) return undefined;
    return new Promise((resolve) => state.waiting.push(() => resolve(giveBack)));
  }
}
