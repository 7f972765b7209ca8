import type { Area } from '#policy/layout.ts';
import type { KnownVolume } from '../tables.ts';
import { isWithin } from './mounts.ts';

/** What can be seen at an area's root now. */
export interface Sight {
  area: Area;
  root: string;
  realRoot: string;
  marker: string | null;
  /** Of the filesystem that the root lies on. */
  mountPoint: string;
}

export interface Expectation {
  known: KnownVolume | undefined;
  /** The site file's `mountPoint`. */
  declared: string | undefined;
  bootMountPoints: string[];
}

/** Why the root cannot be taken for the area's volume. An unmounted volume looks just like an empty one. */
export function absenceOf(sight: Sight, { known, declared, bootMountPoints }: Expectation): string | null {
  const { area, root, realRoot, marker, mountPoint } = sight;
  const notMounted = (point: string): string => `The ${area} area's volume is not mounted at ${point}.`;
  if (declared !== undefined && !isWithin(mountPoint, declared)) return notMounted(declared);
  if (marker !== null && !marker.startsWith(`${area} `)) return `${root} holds the ${marker.split(' ')[0]} area.`;
  if (known?.marker && marker !== known.marker)
    return `${root} is not the volume that held the ${area} area. Is it mounted?`;
  if (marker !== null) return null;

  const expected = [...bootMountPoints, ...(known ? [known.mountPoint] : [])];
  const missing = expected.find((point) => isWithin(realRoot, point) && !isWithin(mountPoint, point));
  return missing === undefined ? null : notMounted(missing);
}
