#!/usr/bin/env node
// An older Node would fail on the bundle's syntax, so it is loaded only after this check.
const [major, minor] = process.versions.node.split('.').map(Number);
if (major > 26 || (major === 26 && minor >= 4)) {
  await import('../dist/node/bursar.js');
} else {
  console.error(`Bursar needs Node 26.4 or later, but ${process.execPath} is ${process.version}.`);
  process.exitCode = 1;
}
