import { relative } from 'node:path';
import Type, { type Static } from 'typebox';
import { Closed, Duration, type FieldError, Matching, PositiveDuration, Size } from '../fields.ts';
import { AREAS, areaRoot } from '../layout.ts';
import { toBytes } from '../quantities.ts';

const ABSOLUTE = String.raw`/[^\n\t:]{0,1000}`;
const AbsolutePath = Matching(ABSOLUTE, 'an absolute path');
const Path = Matching(
  String.raw`(?!.*(?:^|/)\.\.(?:/|$))[^\n\t:]{1,1000}`,
  'a path without .., a colon, a tab or a line break',
);

const volumeFields = {
  path: Type.Optional(Path),
  mountPoint: Type.Optional(AbsolutePath),
  quotaDriver: Type.Optional(
    Matching(`auto|measured|${ABSOLUTE}`, 'auto, measured, or the absolute path of a program'),
  ),
};
const areaFields = { ...volumeFields, quota: Type.Optional(Size) };

const Tier = Closed({ below: Type.Optional(Size), upTo: Type.Optional(Size), maxAge: PositiveDuration });
export type TierDocument = Static<typeof Tier>;

export const StorageDocument = Closed({
  root: Type.Optional(AbsolutePath),
  home: Type.Optional(Closed({ ...areaFields, keepFor: Type.Optional(Duration) })),
  scratch: Type.Optional(
    Closed({
      ...areaFields,
      sweepAt: Type.Optional(Matching(String.raw`(?:[01]?\d|2[0-3]):[0-5]\d`, 'a time of day such as "23:00"')),
      retention: Type.Optional(Type.Array(Tier, { maxItems: 100 })),
    }),
  ),
  course: Type.Optional(Closed(areaFields)),
  workspace: Type.Optional(Closed(volumeFields)),
});
export type StorageDocument = Static<typeof StorageDocument>;

/** The most bytes that still belong to a tier. */
export function tierCeiling({ below, upTo }: TierDocument): number {
  if (below !== undefined) return toBytes(below) - 1;
  return upTo === undefined ? Infinity : toBytes(upTo);
}

function* checkTiers(tiers: TierDocument[]): Generator<FieldError> {
  let covered = -1;
  for (const [index, tier] of tiers.entries()) {
    const path = `storage.scratch.retention[${index}]`;
    if (tier.below && tier.upTo) yield { path, message: 'takes below or upTo, but not both' };
    else if (tierCeiling(tier) <= covered) yield { path, message: 'can never apply: list tiers from small to large' };
    covered = Math.max(covered, tierCeiling(tier));
  }
}

function* checkPaths(storage: StorageDocument): Generator<FieldError> {
  const rootOf = (area: (typeof AREAS)[number]): string => areaRoot({ storage }, '/DIR', area);
  for (const area of AREAS) {
    for (const other of AREAS.filter((each) => each !== area)) {
      if (relative(rootOf(other), rootOf(area)).split('/')[0] === '..') continue;
      yield { path: `storage.${area}.path`, message: `must lie outside the ${other} area (${rootOf(other)})` };
    }
  }
}

/** Finds tiers that contradict each other, and areas that overlap, where one's sweep would reach the other's files. */
export function checkStorage(storage: StorageDocument = {}): FieldError[] {
  return [...checkTiers(storage.scratch?.retention ?? []), ...checkPaths(storage)];
}
