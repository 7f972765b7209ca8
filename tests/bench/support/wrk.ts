import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../../support/cli.ts';

/** Sends these requests round and round with wrk. Any answer that is not a success spoils the run. */
export async function load({ url, requests, connections, seconds, dir }) {
  const lua = (text) => `[==[${text}]==]`;
  const formatted = requests.map(({ method = 'GET', path, headers, body }) => {
    const fields = Object.entries(headers).map(([name, value]) => `["${name}"] = ${lua(value)}`);
    return `wrk.format("${method}", "${path}", {${fields}}${body ? `, ${lua(JSON.stringify(body))}` : ''})`;
  });
  const script = join(dir, 'load.lua');
  writeFileSync(
    script,
    `local all, turn = nil, 0
     function init() all = {${formatted.join(',\n')}} end
     function request() turn = turn % #all + 1; return all[turn] end
     function done(s, latency)
       print("RESULT", s.requests, s.duration, latency:percentile(99), s.errors.status + s.errors.timeout + s.errors.connect)
     end`,
  );
  const { stdout, stderr } = await run([
    'wrk',
    '-t1',
    `-c${connections}`,
    `-d${seconds}s`,
    '--timeout',
    '20s',
    '-s',
    script,
    url,
  ]);
  const [count, micros, p99, errors] =
    stdout
      .match(/RESULT\t(.*)/)?.[1]
      .split('\t')
      .map(Number) ?? [];
  if (errors !== 0) throw new Error(`wrk met errors:\n${stdout}${stderr}`);
  return { count, perSecond: count / (micros / 1e6), p99Ms: p99 / 1000 };
}
