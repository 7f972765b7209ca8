#!/usr/bin/env node
// An older Node would fail on the bundle's syntax, so it is loaded only after this check.
if (Number.parseInt(process.versions.node, 10) >= 26) {
  await import('../dist/node/bursar.js');
} else {
  console.error(`Bursar needs Node 26 or later, but ${process.execPath} is ${process.version}.`);
  process.exitCode = 1;
}
