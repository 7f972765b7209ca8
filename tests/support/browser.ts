import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';

/** The distribution's Chromium, found on PATH. Playwright's own download is never needed. */
export function launchBrowser() {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium || command -v chromium-browser'], {
    encoding: 'utf8',
  }).trim();
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
