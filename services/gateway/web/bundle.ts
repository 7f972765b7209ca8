import { readdir, readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { shippedFile } from '#shared/package-root.ts';
import { errorCode, notFound } from '#shared/problem.ts';

/** Where a provider sends the browser back to. */
export const RETURN_PATH = '/signed-in';

const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

const SECURITY_HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join('; '),
  'referrer-policy': 'no-referrer',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
};

/** Serves the built pages from memory, one route a file, so that no request ever becomes a path on disk. */
export async function serveBundle(app: FastifyInstance): Promise<void> {
  const dir = shippedFile('dist/web');
  const names = await readdir(dir).catch((error) => {
    if (errorCode(error) !== 'ENOENT') throw error;
    app.get('/', () => Promise.reject(notFound('The pages are not built. Run "npm run build" and restart Bursar.')));
    return [];
  });
  for (const name of names) {
    const content = await readFile(join(dir, name));
    const isPage = name === 'index.html';
    const headers = {
      ...SECURITY_HEADERS,
      'content-type': `${MEDIA_TYPES[extname(name)]}; charset=utf-8`,
      // Every other file has a hash of its content in its name.
      'cache-control': isPage ? 'no-store' : 'public, max-age=31536000, immutable',
    };
    for (const path of isPage ? ['/', RETURN_PATH] : [`/assets/${name}`]) {
      app.get(path, (_request, reply) => reply.headers(headers).send(content));
    }
  }
}
