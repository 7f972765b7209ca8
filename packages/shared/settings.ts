import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { misconfigured } from './problem.ts';

export const SERVICE_NAMES = ['accounts', 'scheduler', 'storage', 'gateway'] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];
/** The services behind the gateway. */
export type Backend = Exclude<ServiceName, 'gateway'>;

export const DEFAULT_PORT = 8640;

export const isRoot = (): boolean => process.getuid?.() === 0;

/** Reads `BURSAR_NAME`, or the file that `BURSAR_NAME_FILE` names. */
export function setting(name: string): string | undefined {
  const file = process.env[`BURSAR_${name}_FILE`];
  return process.env[`BURSAR_${name}`] || (file ? readFileSync(file, 'utf8').trim() : undefined);
}

export function requiredSetting(name: string): string {
  const value = setting(name);
  if (!value) throw misconfigured(`Set BURSAR_${name} or BURSAR_${name}_FILE, or start everything with "bursar up".`);
  return value;
}

/** Bursar's own directory. Root's home will not do: neither Postgres nor a student's job could enter it. */
export function stateDir(): string {
  const usual = isRoot() ? '/var/lib' : process.env.XDG_STATE_HOME || join(homedir(), '.local/state');
  return resolve(setting('DIR') ?? join(usual, 'bursar'));
}

export const socketDir = (dir: string): string => join(dir, 'sockets');

/** Where a service answers: an `http://HOST:PORT` URL, or the path of a Unix socket. */
export function addressOf(service: ServiceName, dir: string = stateDir()): string {
  const usual = service === 'gateway' ? `http://127.0.0.1:${DEFAULT_PORT}` : join(socketDir(dir), `${service}.sock`);
  return setting(`${service.toUpperCase()}_URL`) ?? usual;
}
