#!/usr/bin/env node
import '../dist/node/bursar.js';
