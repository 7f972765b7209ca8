// How long a TA waits for a course of 5,000 students, in Chromium: from opening a page until its tables are drawn.
import { launchBrowser } from '../support/browser.ts';
import { startBursar } from '../support/bursar.ts';
import { course, smallSite } from '../support/fixtures.ts';
import { until } from '../support/wait.ts';
import { printTable, repeated, summary, timed } from './support/figures.ts';

const STUDENTS = 5000;
const SAMPLES = 5;

const bursar = await startBursar({ site: smallSite() });
const browser = await launchBrowser();
try {
  const students = Array.from({ length: STUDENTS }, (_, index) => `s${10_000 + index}`);
  await bursar.admin.post('/v1/courses', course('large', { tas: ['hta'], teams: { size: 3 }, students }));
  const isSettled = async () => (await bursar.sql('select from storage.dirty limit 1')).length === 0;
  const lastHome = () => bursar.admin.get(`/v1/users/${students.at(-1)}/storage`);
  await until('the directories are made', async () => (await lastHome()) && isSettled(), 600_000);

  const page = await browser.newPage();
  await page.goto((await bursar.admin.post('/v1/sign-in/links', { user: 'hta' })).url);
  await page.getByRole('button', { name: 'Sign out' }).waitFor();

  async function opening(part) {
    await page.goto('about:blank');
    return timed(async () => {
      await page.goto(`${bursar.url}/#/courses/large/${part}`);
      await page.waitForFunction(() => document.querySelector('table') && !document.querySelector('.loading'));
    });
  }

  const searching = (index) =>
    page.evaluate(
      async (login) => {
        const start = performance.now();
        Object.assign(document.querySelector('[type=search]'), { value: login }).dispatchEvent(new Event('input'));
        while (document.querySelector('td')?.textContent !== login) await new Promise(requestAnimationFrame);
        return performance.now() - start;
      },
      students.at(-1 - index),
    );

  printTable(
    [`${STUDENTS} students`, 'ms'],
    [
      ['Open the overview', summary(await repeated(SAMPLES, () => opening('')))],
      ['Open the teams', summary(await repeated(SAMPLES, () => opening('teams')))],
      ['Open the people', summary(await repeated(SAMPLES, () => opening('people')))],
      ['Search the people', summary(await repeated(SAMPLES, searching))],
    ],
  );
} finally {
  await Promise.all([browser.close(), bursar.stop()]);
}
