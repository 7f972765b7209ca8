// Bundles the pages into dist/web, which the gateway serves.
import { readFile, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

const here = import.meta.dirname;
const outdir = join(here, '../../dist/web');

await rm(outdir, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: here,
  entryPoints: ['main.tsx', 'styles/main.css', 'icon.svg'],
  entryNames: '[name]-[hash]',
  outdir,
  bundle: true,
  splitting: true,
  minify: true,
  metafile: true,
  format: 'esm',
  target: ['chrome123', 'firefox120', 'safari17.5'],
  loader: { '.svg': 'copy' },
});

let page = await readFile(join(here, 'index.html'), 'utf8');
for (const [path, { entryPoint, inputs }] of Object.entries(metafile.outputs)) {
  page = page.replace(`"./${entryPoint ?? Object.keys(inputs)[0]}"`, `"/assets/${basename(path)}"`);
}
await writeFile(join(outdir, 'index.html'), page);
