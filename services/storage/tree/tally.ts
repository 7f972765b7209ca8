import type { Stats } from 'node:fs';
import { displayPath, type Name, type Place } from './walk.ts';

const MAX_PATHS = 1000;
const MAX_CHARACTERS = 500_000;

export const bytesOf = ({ blocks }: Stats): number => blocks * 512;
export const inodeOf = ({ dev, ino }: Stats): string => `${dev}:${ino}`;

/** The first paths of what may be millions. */
export class PathList {
  readonly paths: string[] = [];
  isComplete = true;
  #characters = 0;

  add(directory: Pick<Place<unknown>, 'parent' | 'name'>, name: Name): void {
    this.isComplete &&= this.paths.length < MAX_PATHS && this.#characters < MAX_CHARACTERS;
    if (!this.isComplete) return;
    const path = displayPath(directory, name);
    this.paths.push(path);
    this.#characters += path.length;
  }
}

/** Counts what a walk had to leave, and keeps one example. */
export class Leftovers {
  #count = 0;
  #first = '';

  readonly add = (directory: Place<unknown>, name: Name, cause: string): void => {
    if (this.#count++ === 0) this.#first = `${displayPath(directory, name, 200) || '.'} (${cause})`;
  };

  get problem(): string | null {
    return this.#count === 0 ? null : `Left ${this.#count} alone, such as ${this.#first}.`;
  }
}
