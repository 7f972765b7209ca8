// Bundles the command, the services and their libraries into dist/node. Loading some 2,000 separate modules took
// most of a service's start, and a third of its memory.
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';

const root = join(import.meta.dirname, '../..');
const { dependencies } = JSON.parse(await readFile(join(root, 'package.json'), 'utf8'));

await rm(join(root, 'dist'), { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: {
    bursar: 'packages/cli/main.ts',
    'forecast-worker': 'services/scheduler/forecast/worker.ts',
    'tree-worker': 'services/storage/tree/worker.ts',
    'workbook-reader': 'services/accounts/rosters/workbook-reader.ts',
  },
  outdir: 'dist/node',
  bundle: true,
  splitting: true,
  metafile: true,
  platform: 'node',
  format: 'esm',
  target: 'node26',
  // These serve files from their own directories, so they are installed instead.
  external: Object.keys(dependencies),
  // CommonJS libraries load Node's own modules with `require`.
  banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
});

// Once split off, a CommonJS module has only a default export, where Node would also give the named ones.
for (const [importer, { imports }] of Object.entries(metafile.inputs)) {
  const unsafe = imports.find(({ kind, path }) => kind === 'dynamic-import' && metafile.inputs[path]?.format === 'cjs');
  if (unsafe)
    throw new Error(`${importer} loads ${unsafe.original} with import(). Load a module that imports it instead.`);
}

// The libraries' licences ask to be kept with their code.
const libraries = new Set(
  Object.keys(metafile.inputs).flatMap((path) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
);
const notices = await Promise.all(
  [...libraries].sort().map(async (library) => {
    const read = (file) => readFile(join(root, library, file), 'utf8');
    const { name, version, license } = JSON.parse(await read('package.json'));
    const files = (await readdir(join(root, library))).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`${name} ${version} (${license})`, ...(await Promise.all(files.map(read)))].join('\n\n');
  }),
);
await writeFile(join(root, 'dist/node/LIBRARIES.txt'), notices.join('\n\n----\n\n'));
