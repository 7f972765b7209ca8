import { join } from 'node:path';
import axe from 'axe-core';
import { expect, onTestFinished } from 'vitest';

const DESKTOP = { width: 1180, height: 800 };
const PHONE = { width: 375, height: 740 };

/** A fresh browser profile for one test, which fails on a script error, a policy violation or an outside request. */
export async function openPage(browser) {
  const context = await browser.newContext({ viewport: DESKTOP, reducedMotion: 'reduce' });
  context.setDefaultTimeout(30_000);
  const faults = [];
  await context.route(
    ({ hostname }) => hostname !== '127.0.0.1',
    (route) => {
      faults.push(`outside request: ${route.request().url()}`);
      return route.abort();
    },
  );
  const page = await context.newPage();
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on(
    'console',
    (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return page;
}

/** Signs in by a link, as `user` or else as an admin. */
export async function signIn(browser, bursar, user = undefined) {
  const page = await openPage(browser);
  await page.goto((await bursar.admin.post('/v1/sign-in/links', { user })).url);
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
  return page;
}

export const card = (page, name) => page.getByRole('region', { name, exact: true });
export const row = (within, text) => within.getByRole('row').filter({ hasText: text });
export const press = (within, name) => within.getByRole('button', { name, exact: true }).click();
export const follow = (within, name) => within.getByRole('link', { name, exact: true }).first().click();

/** Waits until an element's text matches. */
export const sees = (locator, pattern) =>
  expect.poll(async () => (await locator.allInnerTexts()).join(' ').replace(/\s+/g, ' ')).toMatch(pattern);

export async function fill(within, values) {
  for (const [label, value] of Object.entries(values)) await within.getByLabel(label, { exact: true }).fill(value);
}

/**
 * Checks what is on screen with axe, on a desktop in light and on a phone in dark, where nothing may be wider than the
 * screen. With BURSAR_TEST_SCREENSHOTS set to a directory, it also saves both views there.
 */
export async function inspect(page, name) {
  await page.waitForFunction(() => !document.querySelector('.loading, .chart:empty'));
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  for (const [view, viewport, colorScheme] of [
    ['phone', PHONE, 'dark'],
    ['desktop', DESKTOP, 'light'],
  ]) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'], preload: false }));
    const dir = process.env.BURSAR_TEST_SCREENSHOTS;
    if (dir) await page.screenshot({ path: join(dir, `${name}-${view}.png`), fullPage: true });
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    expect(found, `${name} on a ${view}`).toEqual([]);
    const overflowing = await page.evaluate(() =>
      [...document.querySelectorAll('html, dialog, .card')]
        .filter((element) => element.scrollWidth > element.clientWidth)
        .map((element) => element.textContent.slice(0, 40)),
    );
    expect(overflowing, `${name} on a ${view}`).toEqual([]);
  }
}
