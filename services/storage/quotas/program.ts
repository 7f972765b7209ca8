import { asLines, asRows, type Run } from '../command.ts';
import type { QuotaDriver, Target } from './driver.ts';

/** A site's own program, for CephFS, ZFS, Lustre and the like. docs/quotas.md has what it is given and must answer. */
export function programDriver(run: Run, program: string): QuotaDriver {
  function call(verb: 'limit' | 'usage' | 'release', targets: Target[]): Promise<string> {
    const lines = targets.map(({ projectId, uid, bytes, path }) =>
      [projectId, uid ?? '-', bytes ?? 'none', path].join('\t'),
    );
    return run({ argv: [program, verb], input: asLines(lines) });
  }

  return {
    name: program,
    caveat: null,
    async limit(targets) {
      await call('limit', targets);
      return new Set(targets.map(({ projectId }) => projectId));
    },
    async usage(targets) {
      const rows = asRows(await call('usage', targets)).filter(([, bytes = '']) => /^\d{1,15}$/.test(bytes));
      return new Map(rows.map(([id, bytes]) => [Number(id), Number(bytes)]));
    },
    async release(targets) {
      await call('release', targets);
    },
  };
}
