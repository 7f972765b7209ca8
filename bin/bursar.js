#!/usr/bin/env node
import '../dist/packages/cli/main.js';
