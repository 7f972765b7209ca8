import type { Node, Pool } from '#policy/site/pools.ts';
import { sum } from '#shared/collections.ts';
import { capacityOf, type Demand, less, suits, times, timesItFits } from '../planning/fit.ts';
import type { Hold } from '../planning/snapshot.ts';
import { isUnderWay, overlap } from './sessions.ts';
import { type Booking, isReservation, isWindow, type Reservation, type Seating, type Session } from './tables.ts';

export const covers = (window: Booking, pool: Pool, node: Node): boolean =>
  (window.pool ?? pool.name) === pool.name && (window.nodes?.includes(node.name) ?? true);

/** The names of the nodes that a maintenance window closes in these pools. */
export const nodesUnder = (window: Booking, pools: Iterable<Pool>): string[] =>
  [...pools].flatMap((pool) => pool.nodes.filter((node) => covers(window, pool, node)).map(({ name }) => name));

/** One session of a reservation, with the nodes that its seats are on. */
export interface SeatedSession extends Session {
  reservation: Reservation;
  placed: Seating['placed'];
}

export const seatsIn = ({ placed }: Pick<Seating, 'placed'>): number => sum(placed, ({ seats }) => seats);

/** Who sits where and when in one pool. */
export class SeatingChart {
  readonly sessions: SeatedSession[] = [];
  readonly #pool: Pool;
  readonly #nodes: Map<string, Node>;
  readonly #windows: Booking[];
  readonly #taken = new Map<string, (Session & { amount: Demand })[]>();

  /**
   * Seats stay where they were booked, so that the node has been kept clear for them. Those whose node is gone, out
   * of service or under maintenance move to wherever there is room, the oldest reservation's first.
   */
  constructor(pool: Pool, bookings: readonly Booking[], outOfService: ReadonlySet<string>) {
    this.#pool = pool;
    this.#nodes = new Map(pool.nodes.filter(({ name }) => !outOfService.has(name)).map((node) => [node.name, node]));
    this.#windows = bookings.filter(isWindow);
    for (const reservation of bookings.filter(isReservation).filter(({ pool: name }) => name === pool.name)) {
      for (const session of reservation.sessions) this.sessions.push({ ...session, reservation, placed: [] });
    }
    for (const session of this.sessions) this.#seat(session, session.reservation.seating.placed);
    for (const session of this.sessions) {
      const { seating } = session.reservation;
      if (seatsIn(session) < seating.seats) this.#seat(session, this.findSeats(seating, [session]));
    }
  }

  /** As many of the seats as are free in all these sessions. The last nodes go first, since jobs fill the first. */
  findSeats(seating: Seating, sessions: readonly Session[]): Seating['placed'] {
    const placed: Seating['placed'] = [];
    let missing = seating.seats;
    for (const node of [...this.#nodes.values()].reverse()) {
      const seats = Math.min(missing, ...sessions.map((session) => this.#freeSeats(node, seating, session)));
      if (seats > 0) placed.push({ node: node.name, seats });
      missing -= seats;
      if (missing === 0) break;
    }
    return placed;
  }

  /** What the planner must keep clear. */
  holds(): Hold[] {
    const closed = this.#windows.flatMap((window) =>
      nodesUnder(window, [this.#pool]).flatMap((node) =>
        window.sessions.map((session) => ({ ...session, node, seats: null })),
      ),
    );
    const reserved = this.sessions.flatMap(({ startsAtMs, endsAtMs, placed, reservation: { seating } }) =>
      placed.map(({ node, seats }) => ({
        startsAtMs,
        endsAtMs,
        node,
        seats: { courseId: seating.courseId, amount: times(seating.seat, seats) },
      })),
    );
    return [...closed, ...reserved].sort((a, b) => a.startsAtMs - b.startsAtMs);
  }

  #seat(session: SeatedSession, wanted: Seating['placed']): void {
    const { seating } = session.reservation;
    for (const { node: name, seats: most } of wanted) {
      const node = this.#nodes.get(name);
      const seats = node
        ? Math.min(most, seating.seats - seatsIn(session), this.#freeSeats(node, seating, session))
        : 0;
      if (seats === 0) continue;
      session.placed.push({ node: name, seats });
      const { startsAtMs, endsAtMs } = session;
      this.#taken.getOrInsert(name, []).push({ startsAtMs, endsAtMs, amount: times(seating.seat, seats) });
    }
  }

  #freeSeats(node: Node, { seat, gpuModels }: Seating, session: Session): number {
    const during = (other: Session): boolean => overlap(other, session);
    const isClosed = this.#windows.some((window) => window.sessions.some(during) && covers(window, this.#pool, node));
    if (isClosed || !suits(node, seat, gpuModels)) return 0;
    // The node is at its fullest just as one of these begins.
    const others = this.#taken.get(node.name)?.filter(during) ?? [];
    const roomAt = ({ startsAtMs }: Session): Demand =>
      others
        .filter((other) => isUnderWay(other, startsAtMs))
        .reduce((room, { amount }) => less(room, amount), capacityOf(node, this.#pool.overcommit));
    return Math.min(...[session, ...others].map((each) => timesItFits(seat, roomAt(each))));
  }
}
