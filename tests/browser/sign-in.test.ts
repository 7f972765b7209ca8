import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { apiClient } from '../support/api.ts';
import { launchBrowser } from '../support/browser.ts';
import { startBursar } from '../support/bursar.ts';
import { docBlocks } from '../support/doc-blocks.ts';
import { course, smallSite } from '../support/fixtures.ts';
import { hubAddresses, startHub } from '../support/hub.ts';
import { startOidcProvider } from './oidc-provider.ts';
import { startTlsGateways } from './tls-gateways.ts';
import { fill, inspect, openPage, press, sees, signIn } from './visit.ts';

const HUB_SECRET = 'a-secret-for-the-hub-in-these-tests';

function hubConfig({ url, dir }) {
  writeFileSync(join(dir, 'hub-client.secret'), `${HUB_SECRET}\n`);
  return docBlocks('web.md', 'python', { 'https://bursar.example.edu': url, '/etc/bursar': dir })[0];
}

let browser, bursar, oidc, hub, anonymous;
beforeAll(async () => {
  oidc = await startOidcProvider();
  const addresses = await hubAddresses();
  const env = {
    ...oidc.env,
    BURSAR_JUPYTERHUB_URL: addresses.url,
    BURSAR_JUPYTERHUB_CLIENT_SECRET: HUB_SECRET,
    BURSAR_WEB_ADMINS: 'Rgrace, someone',
    BURSAR_LOG_LEVEL: 'debug',
  };
  [browser, bursar] = await Promise.all([launchBrowser(), startBursar({ site: smallSite(), env })]);
  anonymous = apiClient(bursar.url, undefined);
  oidc.register(`${bursar.url}/signed-in`);
  hub = await startHub({ addresses, config: hubConfig(bursar) });
  await bursar.admin.post('/v1/courses', course('aml', { students: ['akeller'] }));
});
afterAll(() => Promise.all([browser?.close(), bursar?.stop(), hub?.stop(), oidc?.stop()]));

const heading = (page) => page.getByRole('heading', { level: 1 });
const codeOf = (url) => url.split('#link=')[1];
const newCode = async (body = {}) => codeOf((await bursar.admin.post('/v1/sign-in/links', body)).url);
const redeem = (code) => anonymous.call('POST', '/v1/sign-in/by-link', { code });

async function halvesOf(page) {
  const cookie = (await page.context().cookies()).find(({ name }) => name === 'bursar_session');
  const key = await page.evaluate(() => localStorage.getItem('bursar.session-key'));
  return { cookie, headers: { cookie: `${cookie.name}=${cookie.value}`, 'bursar-session-key': key } };
}

describe('a link', () => {
  test('that bursar up prints signs in an admin once, and reaches no log or address bar', async () => {
    const link = bursar.output().match(/Admin page: +(\S+)/)[1];
    const page = await openPage(browser);
    await page.goto(link);
    await sees(heading(page), 'Cluster');
    expect(page.url()).toBe(`${bursar.url}/`);

    const second = await openPage(browser);
    await second.goto(link);
    await sees(second.getByRole('alert'), 'already used');
    await inspect(second, 'sign-in');
    const signature = codeOf(link).split('~').at(-1);
    expect(bursar.logOf('gateway') + bursar.logOf('accounts')).not.toContain(signature);
  });

  test('works for one of many who race for it, and stays spent after a restart', async () => {
    const [raced, kept] = [await newCode(), await newCode()];
    const answers = await Promise.all(Array.from({ length: 8 }, () => redeem(raced)));
    expect(answers.map(({ status }) => status).sort()).toEqual([201, ...Array(7).fill(401)]);
    await bursar.crash('gateway');
    expect((await redeem(raced)).body.code).toBe('link_spent');
    expect((await redeem(kept)).status).toBe(201);
  });

  test('expires', async () => {
    const code = await newCode();
    await bursar.sql('update accounts.token set expires_at = now() where id = $1', [code.split('~')[0]]);
    expect((await redeem(code)).body.code).toBe('link_spent');
  });

  test("cannot be edited into another person's, and is no token", async () => {
    const code = await newCode({ user: 'akeller' });
    expect((await redeem(code.replace('akeller', ''))).body.code).toBe('link_invalid');
    expect((await apiClient(bursar.url, code).call('GET', '/v1/me')).status).toBe(401);
  });
});

describe('OpenID Connect', () => {
  async function signInAs(name, hash = '') {
    const page = await openPage(browser);
    await page.goto(bursar.url + hash);
    await press(page, 'Continue with Example University');
    await fill(page, { Name: name });
    await press(page, 'Log in');
    return page;
  }

  test("signs in a student by an address at the site's domain", async () => {
    const page = await signInAs('AKeller@student.example.edu');
    await sees(page.getByRole('main'), 'Course aml');
    await sees(page.getByRole('banner'), 'akeller');
    expect(page.url()).toBe(`${bursar.url}/`);
  });

  test('signs in a listed admin under their own name, at the page they asked for', async () => {
    const page = await signInAs('rgrace', '/#/audit');
    await sees(heading(page), 'Audit log');
    const { body } = await anonymous.call('GET', '/v1/me', undefined, (await halvesOf(page)).headers);
    expect(body).toMatchObject({ role: 'admin', name: 'rgrace' });
  });

  test.each([
    ['rgrace@elsewhere.example', 'no login at this site'],
    ['', 'cancelled'],
  ])('refuses "%s"', async (name, message) => {
    await sees((await signInAs(name)).getByRole('alert'), message);
  });

  test("refuses the answer to another browser's attempt, and a made-up code", async () => {
    const begin = () => anonymous.post('/v1/sign-in/attempts', { provider: 'oidc' });
    const [mine, theirs] = [await begin(), await begin()];
    const answer = `code=made-up&state=${new URL(theirs.url).searchParams.get('state')}`;
    const finish = ({ attempt }) =>
      anonymous.call('POST', '/v1/sign-in/by-provider', { provider: 'oidc', attempt, answer });
    expect((await finish(mine)).body).toMatchObject({ status: 401, detail: expect.stringMatching('did not begin') });
    expect((await finish(theirs)).body).toMatchObject({ status: 401, detail: expect.stringMatching('not confirm') });
  });
});

test('JupyterHub signs in a student', async () => {
  const page = await openPage(browser);
  await page.goto(bursar.url);
  await press(page, 'Continue with JupyterHub');
  await fill(page, { 'Username:': 'akeller', 'Password:': 'any' });
  await page.keyboard.press('Enter');
  await sees(page.getByRole('main'), 'Course aml');
  await sees(page.getByRole('banner'), 'akeller');
});

test('under TLS, a sign-in that one gateway began is finished by another, and holds on both', async () => {
  const provider = await startOidcProvider();
  onTestFinished(provider.stop);
  const gateways = await startTlsGateways(bursar, provider.env);
  onTestFinished(gateways.stop);
  provider.register(`${gateways.url}/signed-in`);

  const page = await openPage({ newContext: (options) => browser.newContext({ ...options, ignoreHTTPSErrors: true }) });
  await page.goto(gateways.url);
  await press(page, 'Continue with Example University');
  await fill(page, { Name: 'akeller' });
  gateways.changeOver();
  await press(page, 'Log in');
  await sees(page.getByRole('main'), 'Course aml');
  expect((await halvesOf(page)).cookie).toMatchObject({ secure: true });

  gateways.changeOver();
  await page.reload();
  await sees(page.getByRole('main'), 'Course aml');
  await press(page, 'Sign out');
  await sees(heading(page), 'Sign in');
});

describe('a session', () => {
  test('is an HttpOnly, SameSite cookie that sign-out revokes', async () => {
    const page = await signIn(browser, bursar, 'akeller');
    const { cookie, headers } = await halvesOf(page);
    expect(cookie).toMatchObject({ httpOnly: true, sameSite: 'Strict' });
    const me = async () => (await anonymous.call('GET', '/v1/me', undefined, headers)).status;
    expect(await me()).toBe(200);
    await press(page, 'Sign out');
    await sees(heading(page), 'Sign in');
    expect(await me()).toBe(401);
  });

  test('is Secure over https', async () => {
    const origin = 'https://bursar.example.edu';
    const { headers } = await anonymous.call('POST', '/v1/sign-in/by-link', { code: await newCode() }, { origin });
    expect(headers.get('set-cookie')).toContain('Secure');
  });

  test('that has expired leads back to the sign-in page', async () => {
    const page = await signIn(browser, bursar, 'bmeier');
    await bursar.sql("update accounts.token set expires_at = now() where login = 'bmeier' and expires_at is not null");
    await sees(heading(page), 'Sign in');
  });

  test('gives nothing to a page on another port of the same host', async () => {
    let received;
    const neighbour = createServer((request, response) => {
      received ??= request.headers.cookie;
      response.setHeader('content-type', 'text/html').end('<title>A student app</title>');
    }).listen(0, '127.0.0.1');
    await once(neighbour, 'listening');
    onTestFinished(() => neighbour.close().closeAllConnections());

    const page = await signIn(browser, bursar);
    await page.goto(`http://127.0.0.1:${neighbour.address().port}/v1/app`);
    const post = async (path, body) => {
      const answered = page.waitForResponse(bursar.url + path);
      const request = { method: 'POST', mode: 'no-cors', credentials: 'include', body: JSON.stringify(body) };
      await page.evaluate(([url, init]) => fetch(url, init).catch(() => {}), [bursar.url + path, request]);
      return (await answered).status();
    };
    expect(await post('/v1/courses', course('forged'))).toBe(401);
    expect(await post('/v1/sign-in/by-link', { code: await newCode({ user: 'akeller' }) })).toBe(403);

    expect(received).toMatch(/^bursar_session=/);
    expect((await anonymous.call('GET', '/v1/me', undefined, { cookie: received })).status).toBe(401);
    expect((await apiClient(bursar.url, received.split('=')[1]).call('GET', '/v1/me')).status).toBe(401);
  });

  test('is all that sign-out ends', async () => {
    expect((await bursar.admin.call('DELETE', '/v1/sign-in')).status).toBe(404);
    expect((await bursar.admin.get('/v1/me')).role).toBe('admin');
  });
});

test('the pages come with a strict policy, and only built files are served', async () => {
  const { headers } = await anonymous.call('GET', '/');
  expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(headers.get('content-security-policy')).not.toMatch(/unsafe|\*|https?:/);
  expect(headers.get('referrer-policy')).toBe('no-referrer');
  expect((await anonymous.call('GET', '/assets/..%2f..%2fpackage.json')).status).toBe(404);
});
