import type { Session } from './tables.ts';

export const isUnderWay = ({ startsAtMs, endsAtMs }: Session, nowMs: number): boolean =>
  startsAtMs <= nowMs && nowMs < endsAtMs;

export const overlap = (a: Session, b: Session): boolean => a.startsAtMs < b.endsAtMs && b.startsAtMs < a.endsAtMs;
