import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { launchBrowser } from '../support/browser.ts';
import { startBursar } from '../support/bursar.ts';
import { course, smallSite } from '../support/fixtures.ts';
import { inDays } from '../support/people.ts';
import { jobWhen, until } from '../support/wait.ts';
import { card, fill, follow, inspect, press, row, sees, signIn } from './visit.ts';

const MARKUP = '<img src=x onerror=alert(1)>';

let browser, bursar, admin, jobs, hoard;
beforeAll(async () => {
  const sweepAt = `${new Date(Date.now() + 12 * 3_600_000).toISOString().slice(11, 13)}:00`;
  const storage = { home: { quota: '20GB' }, scratch: { quota: '100GB', sweepAt, retention: [{ maxAge: '5s' }] } };
  [browser, bursar] = await Promise.all([launchBrowser(), startBursar({ site: smallSite({ storage }) })]);
  admin = bursar.admin;
  const teams = { members: { lanterns: ['akeller', 'bmeier'], owls: ['cfrei', 'dhuber'] } };
  const jobTypes = { jupyter: {}, jobs: {}, cpu: { budget: '1s' } };
  await admin.post(
    '/v1/courses',
    course('aml', { name: `Learning ${MARKUP}`, reserve: '10h', jobTypes, teams, tas: ['hta'] }),
  );

  const scratchOf = async (login) =>
    (await admin.get(`/v1/users/${login}/storage`)).items.find(({ area }) => area === 'scratch').path;
  const hoarder = await scratchOf('dhuber');
  hoard = Array.from({ length: 10 }, (_, index) => join(hoarder, `${MARKUP}-${index}.npy`));
  for (const file of [...hoard, join(await scratchOf('hta'), 'forgotten.ckpt')]) writeFileSync(file, 'samples');

  const submit = (user, account, job) => admin.post('/v1/jobs', { user, account, ...job });
  const script = `#!/bin/sh\nseq 50000\necho '${MARKUP}'\n`;
  const finished = await submit('akeller', 'aml_jobs', { name: MARKUP, script });
  const lastSecond = await submit('bmeier', 'aml_cpu', { command: ['true'], timeLimit: '1s' });
  for (const { id } of [finished, lastSecond]) await jobWhen(admin, id, ({ endedAt }) => endedAt);
  const running = await submit('cfrei', 'aml_jupyter', { name: 'notebook', command: ['sleep', '600'] });
  await jobWhen(admin, running.id, 'running');
  const waiting = await submit('akeller', 'aml_jobs', { name: 'train', command: ['sleep', '600'] });
  jobs = { finished, running, waiting: await jobWhen(admin, waiting.id, ({ reason }) => reason) };
});
afterAll(() => Promise.all([browser?.close(), bursar?.stop()]));

const dialog = (page) => page.getByRole('dialog');
const closed = (page) => dialog(page).waitFor({ state: 'detached' });

async function openCourse(tag, part, ta = 'hta') {
  const page = await signIn(browser, bursar, ta);
  await page.goto(`${bursar.url}/#/courses/${tag}/${part}`);
  return page;
}

describe('a student', () => {
  test('sees their hours, where they went and why a job waits, with all names as text', async () => {
    const page = await signIn(browser, bursar, 'akeller');
    const hours = card(page, `Learning ${MARKUP}`);
    await sees(hours, /team lanterns.* 98h 59m left of 100h for jupyter and jobs .*Held by unfinished jobs 1h/);
    await sees(hours, /0h left of 1s for cpu.*Cannot start cpu\./);
    await sees(row(card(page, 'Jobs'), 'train'), `Waiting ${jobs.waiting.reason}`);
    await sees(row(card(page, 'Where the hours went'), MARKUP), /Run by akeller.*−\d+s/);
    await sees(card(page, 'Storage'), /Home .* of 20GB/);
    await inspect(page, 'student');

    await press(page, `Details of job ${jobs.finished.id}`);
    await sees(card(page, 'Output'), `49999 50000 ${MARKUP}`);
    await sees(dialog(page), 'the end of a long output');
    expect(await page.locator('img').count()).toBe(0);
    await inspect(page, 'student-job');
  });

  test('sees what goes tonight', async () => {
    const page = await signIn(browser, bursar, 'dhuber');
    await sees(card(page, 'Scratch clean-up'), /10 files .* will be deleted .*<img src=x onerror=alert\(1\)>-0\.npy/);
  });

  test('cancels a job by keyboard alone', async () => {
    const { id } = await admin.post('/v1/jobs', { user: 'bmeier', account: 'aml_jobs', command: ['true'] });
    const page = await signIn(browser, bursar, 'bmeier');
    await row(page, 'Waiting').waitFor();
    const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
    async function tabTo(name) {
      for (let presses = 0; presses < 20 && (await focused()) !== name; presses++) await page.keyboard.press('Tab');
      expect(await focused()).toBe(name);
      await page.keyboard.press('Enter');
    }

    await tabTo(`Cancel job ${id}`);
    await dialog(page).waitFor();
    await page.keyboard.press('Escape');
    await closed(page);
    expect(await focused()).toBe(`Cancel job ${id}`);
    await page.keyboard.press('Enter');
    await tabTo('Cancel the job');
    await sees(card(page, 'Jobs'), 'Cancelled');
    expect((await admin.get(`/v1/jobs/${id}`)).state).toBe('cancelled');
  });

  test('gets a dialog again before the browser has reported that it closed', async () => {
    const page = await signIn(browser, bursar, 'akeller');
    const details = page.getByRole('button', { name: `Details of job ${jobs.waiting.id}` });
    await details.click();
    await details.evaluate((button) => {
      const shown = document.querySelector('dialog');
      shown.close();
      button.click();
      return new Promise((resolve) => shown.addEventListener('close', () => resolve()));
    });
    expect(await dialog(page).count()).toBe(1);
  });

  test('in no course is told what comes next, and is refused a course page', async () => {
    const page = await signIn(browser, bursar, 'newcomer');
    await sees(page.getByRole('main'), /once a TA has added newcomer.*No jobs yet.*Nothing has been charged/);
    await inspect(page, 'student-empty');
    expect(await page.getByRole('alert').count()).toBe(0);
    await page.goto(`${bursar.url}/#/courses/aml`);
    await sees(page.getByRole('alert'), "the course's TAs");
  });

  test('is told when a part fails to load, keeps the rest, and can try again', async () => {
    const page = await signIn(browser, bursar, 'akeller');
    await page.route('**/v1/jobs?*', (route) => route.abort());
    await page.reload();
    await sees(card(page, 'Jobs').getByRole('alert'), 'Bursar does not answer');
    await sees(card(page, 'Storage'), 'Home');
    await page.unroute('**/v1/jobs?*');
    await press(page, 'Try again');
    await sees(card(page, 'Jobs'), 'train');
  });
});

describe('a TA', () => {
  test('requests a course, which an admin approves beside its forecast', async () => {
    const page = await signIn(browser, bursar, 'tlee');
    await follow(page, 'Requests');
    await follow(page, 'Request a course');
    await fill(page, { Name: 'Computer Vision', Tag: 'c v', Students: '60', 'Team size': '2', 'Hours for each': '40' });
    await page.getByRole('checkbox', { name: /^jupyter/ }).check();
    await fill(page, { 'Longest jupyter run': '45m', 'Course data (GB)': '5', Note: 'Labs on Tuesdays' });
    await press(page, 'Send the request');
    await sees(page.locator('.field', { has: page.locator('[aria-invalid=true]') }), /^Tag This must be/);
    await inspect(page, 'request-form');
    await fill(page, { Tag: 'cv' });
    await press(page, 'Send the request');
    await sees(page.getByRole('main'), /Requested by tlee.*Pending/);

    const reviewer = await signIn(browser, bursar);
    await follow(reviewer, 'Requests');
    await follow(card(reviewer, 'To review'), 'Computer Vision');
    await sees(card(reviewer, 'What is asked'), /60, 40% at once.*Labs on Tuesdays/);
    await sees(card(reviewer, 'Forecast'), /Start at once \d+% \d+%/);
    await inspect(reviewer, 'request');
    await press(reviewer, 'Approve');
    await sees(card(reviewer, 'What changes'), 'tlee');
    await press(dialog(reviewer), 'Approve');
    await sees(reviewer.getByRole('main'), 'Approved by admin');
    expect(await admin.get('/v1/courses/cv/definition')).toMatchObject({
      term: 'current',
      budget: '40h',
      jobTypes: { jupyter: { maxRuntime: '45m' } },
      teams: { size: 2 },
      folder: { quota: '5GB' },
      tas: ['tlee'],
    });

    await page.reload();
    await follow(page, 'Open the course');
    await sees(page.getByRole('main'), 'no students yet');
  });

  test('says which groups of a roster are teams', async () => {
    const page = await openCourse('cv', 'roster', 'tlee');
    const rows = ['Login,Groups', 'fgraf,"Tutorial 2, Team Owls"', 'glutz,"Tutorial 1, Team Owls"', 'isenn,', 'jott,'];
    const buffer = Buffer.from(rows.join('\n'));
    await page.locator('input[type=file]').setInputFiles({ name: 'moodle.csv', mimeType: 'text/csv', buffer });
    await sees(card(page, 'Preview of moodle.csv'), 'Unclear rows 2');
    await page.getByText('Say how to read it').click();
    await fill(page, { 'Team pattern': 'Team *' });
    await press(page, 'Read again');
    await sees(card(page, 'Preview of moodle.csv'), /Unclear rows 0 .*Add fgraf Team team-owls/);
    await press(page, 'Apply the roster');
    await sees(page.getByRole('status'), 'Added 4 students');
  });

  test('is told when a change to a team is refused, or comes out otherwise than asked', async () => {
    const page = await openCourse('cv', 'teams', 'tlee');
    await press(page, 'Edit auto-1');
    await fill(page, { Members: 'isenn' });
    await press(page, 'Save');
    await sees(dialog(page), 'jott stays');
    await press(page, 'Close');

    await press(page, 'New team');
    await fill(page, { Name: 'Larks', Members: 'isenn jott@example.edu' });
    await press(page, 'Save');
    await sees(dialog(page).getByRole('alert'), /^"jott@example.edu" must be a login/);
    await fill(page, { Members: 'isenn jott' });
    await press(page, 'Save');
    await sees(row(page, 'larks'), 'isenn, jott');
  });

  test('finds the focus in place as soon as a page, a dialog or a refusal shows', async () => {
    const page = await openCourse('cv', 'teams', 'tlee');
    async function focusedWhenShown(selector, act) {
      const watch = await page.evaluateHandle((selector) => {
        const { promise: focused, resolve } = Promise.withResolvers();
        const look = () => document.querySelector(selector) && resolve(document.activeElement);
        new MutationObserver(look).observe(document, { subtree: true, childList: true, attributes: true });
        return { focused };
      }, selector);
      await act();
      return watch.evaluate(async ({ focused }) => (await focused).name ?? (await focused).tagName);
    }

    expect(await focusedWhenShown('dialog[open]', () => press(page, 'New team'))).toBe('name');
    await press(page, 'Close');
    await follow(page, 'Requests');
    expect(await focusedWhenShown('[name=tag]', () => follow(page, 'Request a course'))).toBe('H1');
    await fill(page, { Name: 'Robots', Tag: 'r b', Students: '6', 'Hours for each': '4' });
    await page.getByRole('checkbox', { name: /^jupyter/ }).check();
    expect(await focusedWhenShown('[aria-invalid=true]', () => press(page, 'Send the request'))).toBe('tag');
  });

  test("extends one student's access, and removes another although the answer is only an acceptance", async () => {
    const page = await openCourse('cv', 'people', 'tlee');
    const lastDay = inDays(130).slice(0, 10);
    await press(page, 'Check fgraf');
    await press(page, 'Extend');
    await fill(page, { 'Last day': lastDay });
    await press(page, 'Extend');
    await closed(page);
    await press(page, 'Check fgraf');
    await expect.poll(() => dialog(page).locator('time').getAttribute('datetime')).toContain(lastDay);
    await press(page, 'Close');

    await page.route('**/members/jott*', async (route) =>
      route.fulfill({ response: await route.fetch(), status: 202 }),
    );
    await press(page, 'Check jott');
    await press(page, 'Remove');
    await press(page, 'Remove from the course');
    await closed(page);
    await sees(page.getByRole('main'), '3 students');
  });

  test('sees why a workspace was not made, and no teams where there can be none', async () => {
    const workspace = { each: '1GB', total: '1GB' };
    await admin.post('/v1/courses', course('tight', { tas: ['hta'], students: ['kim'], workspace }));
    await admin.put('/v1/courses/tight/members/lou', {});
    const page = await openCourse('tight', 'storage');
    await sees(row(page, 'Workspace of lou'), 'leaves no room');
    await sees(page.getByRole('navigation', { name: 'Course' }), 'People Roster');
  });

  test('drops in a roster, sees the preview, and must confirm a large removal', async () => {
    await admin.post('/v1/courses', course('nlp', { tas: ['hta'], students: ['akeller', 'leaver'] }));
    const students = async () =>
      (await admin.get('/v1/courses/nlp/members?role=student')).items.map(({ login }) => login);
    const page = await openCourse('nlp', 'roster');
    const dataTransfer = await page.evaluateHandle((text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], 'class.csv'));
      return transfer;
    }, 'Name,Email\nA,akeller@example.edu\nE,ewyss@example.edu\nG,guest@elsewhere.example\n');
    await page.getByText('Drop a roster here').dispatchEvent('drop', { dataTransfer });
    const preview = card(page, 'Preview of class.csv');
    await sees(preview, /To add 1 Already in 1 To remove 0 Unclear rows 1 .*Line 4.*Add ewyss/);
    await preview.getByRole('checkbox', { name: /^Also remove/ }).check();
    await sees(preview, /Remove leaver.*Is this the right file/);
    await inspect(page, 'roster');
    await press(page, 'Apply the roster');
    expect(await students()).toEqual(['akeller', 'leaver']);

    await preview.getByRole('checkbox', { name: 'Yes, remove 1 student' }).check();
    await press(page, 'Apply the roster');
    await sees(page.getByRole('status'), 'Added 1 student and removed 1');
    expect(await students()).toEqual(['akeller', 'ewyss']);
  });

  test('sees usage, asks why a student cannot start, and tops up from the reserve', async () => {
    const page = await openCourse('aml', '');
    await sees(card(page, 'Hours a day'), 'cpu 1s');
    await sees(card(page, 'Nearly out'), /lanterns akeller, bmeier \(aml_cpu\) 0h/);
    await sees(card(page, 'Never started'), 'dhuber');
    await inspect(page, 'course');

    await press(page, 'Check dhuber');
    await sees(dialog(page), /Cannot start jupyter.*cfrei/);
    await inspect(page, 'why-not');
    await press(page, 'Close');

    await press(page, 'Top up lanterns');
    await fill(page, { Hours: '11', Reason: 'A crashed run' });
    await press(dialog(page), 'Top up');
    await sees(dialog(page).getByRole('alert'), 'reserve');
    await inspect(page, 'top-up');
    await fill(page, { Hours: '.5' });
    await press(dialog(page), 'Top up');
    await sees(dialog(page), 'Added 30m to the budget. The reserve has 9h 30m left.');
    await press(page, 'Close');
    await sees(card(page, 'Nearly out'), 'Everyone has hours to spare');

    await follow(page, 'Statement');
    await sees(row(page, 'Top-up from hta'), /A crashed run lanterns .* \+30m/);
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download CSV')]);
    expect(readFileSync(await download.path(), 'utf8')).toContain('A crashed run');
  });

  test('edits teams', async () => {
    const page = await openCourse('aml', 'teams');
    await press(page, 'Edit lanterns');
    await fill(page, { Members: 'akeller\nDHuber' });
    await press(page, 'Save');
    await sees(row(page, 'lanterns'), 'akeller, dhuber');
    await inspect(page, 'teams');

    await follow(page, 'People');
    await page.getByLabel('Show').selectOption('Without a team');
    await press(page, 'Check bmeier');
    await press(page, 'Move to a team');
    await fill(page, { Team: 'owls' });
    await press(page, 'Move');
    await closed(page);
    const { items } = await admin.get('/v1/courses/aml/teams');
    expect(items.map(({ members }) => members)).toEqual([
      ['akeller', 'dhuber'],
      ['bmeier', 'cfrei'],
    ]);
  });
});

describe('an admin', () => {
  test('watches the pools change, and drains a node', async () => {
    const page = await signIn(browser, bursar);
    await sees(
      card(page, 'Pool gpu'),
      /GPUs free 0 of 1 Jobs waiting 1 1 running Not preemptible 1 Preemptible batch 0/,
    );
    await inspect(page, 'cluster');
    await admin.delete(`/v1/jobs/${jobs.waiting.id}`);
    await sees(card(page, 'Pool gpu'), 'Jobs waiting 0');

    const [{ name }] = (await admin.get('/v1/nodes?pool=cpu')).items;
    await press(page, `Drain ${name}`);
    await fill(page, { Reason: 'A fan rattles' });
    await press(dialog(page), 'Drain');
    await sees(card(page, 'Nodes'), 'Drained A fan rattles');
  });

  test('reserves seats and cancels them, and finds both in the audit log', async () => {
    const page = await signIn(browser, bursar);
    await follow(page, 'Reservations');
    await press(page, 'Reserve seats');
    const day = new Date(Date.now() + 3 * 86_400_000).toISOString().slice(0, 10);
    await fill(page, { Name: 'Tuesday lab', Account: 'aml_jupyter', Seats: '1', Starts: `${day}T10:00` });
    await press(page, 'Reserve');
    await sees(row(page, 'Tuesday lab'), /10:00 For 2h 1/);
    await inspect(page, 'reservations');
    await press(page, 'Cancel Tuesday lab');
    await fill(page, { Reason: MARKUP });
    await press(page, 'Cancel all its sessions');
    await sees(card(page, 'Labs and exams'), 'Nothing is reserved');

    await expect.poll(async () => (await admin.get('/v1/audit?action=reservation')).items).toHaveLength(2);
    await follow(page, 'Audit log');
    await sees(row(page, MARKUP), /admin .* reservation\./);
    await inspect(page, 'audit');
    expect(await row(page, 'token.issue').count()).toBe(0);
    await page.getByLabel('Show sign-ins and tokens').check();
    await sees(card(page, 'Changes'), 'admin signed in to the pages');
    await page.getByText('Narrow it down').click();
    await fill(page, { Action: 'reservation' });
    await press(page, 'Filter');
    await expect.poll(() => page.locator('tbody tr').count()).toBe(2);
  });

  test('sees what sweeps took, and who keeps files alive', async () => {
    await until('refreshing timestamps is noticed', async () => {
      for (const file of hoard) utimesSync(file, new Date(), new Date());
      const { id } = await admin.post('/v1/storage/sweeps');
      await until('the sweep is done', async () => (await admin.get(`/v1/storage/sweeps/${id}`)).state === 'done');
      return (await admin.get('/v1/storage/keep-alive')).items.length > 0;
    });
    const page = await signIn(browser, bursar);
    await follow(page, 'Storage');
    await sees(card(page, 'Sweeps'), 'On request Done 1 file');
    await sees(card(page, 'Keep-alive reports'), /dhuber .* 10 files/);
    await inspect(page, 'storage');
    await press(page, 'Evidence on dhuber');
    await sees(dialog(page), /-0\.npy 7B · Same content/);
    await inspect(page, 'evidence');
    await press(page, 'Close');

    await row(card(page, 'Sweeps'), '1 file').getByRole('button').click();
    await dialog(page).getByText('1 file').click();
    await sees(card(page, 'Files of hta'), 'forgotten.ckpt');
    await press(page, 'Close');

    await press(page, 'Preview a sweep');
    await sees(card(page, 'Sweeps'), /Preview (Running|Done)/);
  });
});

test('a TA finds one among more students than the API lists at once, and only a page is drawn', async () => {
  const students = Array.from({ length: 1100 }, (_, index) => `s${1000 + index}`);
  await admin.post('/v1/courses', course('large', { tas: ['hta'], students }));
  const page = await openCourse('large', 'people');
  await sees(card(page, 'People'), '1 to 25 of 1,101');
  expect(await page.getByRole('row').count()).toBe(26);
  await inspect(page, 'people');
  await page.getByRole('searchbox').fill('S2099');
  await sees(page.locator('tbody'), /^s2099 – Never 0h 100h Check$/);
});
