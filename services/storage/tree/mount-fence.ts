import { closeSync, openSync, readSync } from 'node:fs';

const text = Buffer.alloc(256);

/** Keeps a walk on the mount where it began. A bind mount has its parent's device number, so that would not do. */
export class MountFence {
  /** The kernel describes whatever has a descriptor's number at the time of reading, so these are opened only once. */
  readonly #infos = new Map<number, number>();
  readonly #topFd: number;
  #mountId: string | undefined;

  constructor(topFd: number) {
    this.#topFd = topFd;
  }

  #mountIdOf(fd: number): string {
    const info = this.#infos.get(fd) ?? openSync(`/proc/self/fdinfo/${fd}`, 'r');
    this.#infos.set(fd, info);
    const id = /mnt_id:\s*(\d+)/.exec(text.toString('latin1', 0, readSync(info, text, 0, text.length, 0)))?.[1];
    if (id === undefined) throw new Error('This kernel does not tell which mount a directory is on');
    return id;
  }

  holds(fd: number): boolean {
    this.#mountId ??= this.#mountIdOf(this.#topFd);
    return this.#mountIdOf(fd) === this.#mountId;
  }

  close(): void {
    for (const info of this.#infos.values()) closeSync(info);
  }
}
