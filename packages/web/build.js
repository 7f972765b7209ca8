// Bundles the pages into dist/web.
