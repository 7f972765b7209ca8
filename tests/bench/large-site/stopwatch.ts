import { toHttpRequest } from '#api/request.ts';
import { cli } from '../../support/cli.ts';

const PAGE_PATIENCE_MS = 120_000;

/** `/courses/c0/people` as `/courses/ID/people`. */
const pagePattern = (path) => path.replace(/^(\/\w+)\/[^/]+/, '$1/ID').replace(/(?<=.)\/$/, '');

/** Ways to use one site, each of which notes how long it took and throws if it failed. */
export function stopwatchOn(bursar) {
  /** Milliseconds, by what was timed. */
  const samples = new Map();
  /** The operations, commands and pages among them, without their variants. */
  const covered = new Set();
  /** The pages to which the visited ones link. */
  const linkedPages = new Set();

  async function time(what, variant, work) {
    const start = performance.now();
    const result = await work();
    samples.getOrInsert(variant ? `${what} (${variant})` : what, []).push(performance.now() - start);
    covered.add(what);
    return result;
  }

  async function respond(client, key, { variant, ...input } = {}) {
    const { method, path, body, headers } = toHttpRequest(key, input);
    const answer = await time(key, variant, () => client.call(method, path, body, headers));
    if (answer.status >= 400) throw new Error(`${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`);
    return answer;
  }

  /** `name` is the command without its arguments, such as `roster set`. */
  async function command({ token }, name, args = [], variant = undefined) {
    const run = cli({ BURSAR_URL: bursar.url, BURSAR_TOKEN: token }, { cwd: bursar.dir });
    const { code, stdout, stderr } = await time(`bursar ${name}`, variant, () => run(...name.split(' '), ...args));
    if (code !== 0) throw new Error(`bursar ${name} ${args.join(' ')}: ${stderr}${stdout}`);
    return stdout;
  }

  /** From opening a page until all of it is drawn. */
  async function visit(tab, path, variant) {
    await tab.goto('about:blank');
    await time(`Page #${pagePattern(path)}`, variant, async () => {
      await tab.goto(`${bursar.url}/#${path}`);
      const isDrawn = () => document.querySelector('h1') && !document.querySelector('.loading, .chart:empty');
      await tab.waitForFunction(isDrawn, undefined, { timeout: PAGE_PATIENCE_MS });
    });
    const failures = await tab.getByRole('button', { name: 'Try again' }).or(tab.getByText('No such page')).count();
    if (failures > 0) throw new Error(`#${path} did not load:\n${await tab.innerText('main')}`);
    const links = await tab.locator('a[href^="#/"]').evaluateAll((all) => all.map(({ hash }) => hash.slice(1)));
    for (const link of links) linkedPages.add(`Page #${pagePattern(link)}`);
  }

  return {
    samples,
    covered,
    linkedPages,
    respond,
    call: async (...args) => (await respond(...args)).body,
    command,
    visit,
  };
}
