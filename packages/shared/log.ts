import { type Logger, pino, stdTimeFunctions } from 'pino';
import { type ServiceName, setting } from './settings.ts';

export type { Logger };

export function createLogger(service: ServiceName): Logger {
  return pino({
    level: setting('LOG_LEVEL') ?? 'info',
    base: { service, pid: process.pid },
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    // Postgres quotes the failing row and the statement's data, which may hold a job's environment.
    redact: { paths: ['err.detail', 'err.where', 'err.client'], remove: true },
  });
}
