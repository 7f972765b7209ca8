import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { connect } from '../connection.ts';
import { badInput } from '../exit.ts';

async function writeFiles({
  site,
  url,
  mungeSocket,
  out,
}: Record<'site' | 'url' | 'mungeSocket' | 'out', string>): Promise<void> {
  if (!/^https?:\/\/[\w.:/[\]%-]+$/.test(url))
    throw badInput(`--url must look like https://bursar.example.edu, not ${url}.`);
  const { readSiteFile } = await import('#shared/documents/site-file.ts');
  const { loginNodeFiles } = await import('../login-node/files.ts');
  for (const [name, content] of Object.entries(loginNodeFiles(await readSiteFile(site), { url, mungeSocket }))) {
    await mkdir(dirname(join(out, name)), { recursive: true });
    await writeFile(join(out, name), content);
    console.log(join(out, name));
  }
}

export function addLoginNodeCommands(program: Command): void {
  const loginNode = program.command('login-node').description('set up a login node');
  loginNode
    .command('files')
    .description("write the banner's profile script, the limits and the access rule")
    .requiredOption('--site <file>', 'the site file')
    .requiredOption('--url <url>', "Bursar's address, as the login node reaches it")
    .requiredOption('--out <dir>', 'where to put etc/; use / on the login node itself')
    .option('--munge-socket <path>', "the login node's MUNGE socket", '/run/munge/munge.socket.2')
    .action(writeFiles);
  loginNode
    .command('identities')
    .description("copy Bursar's users and groups to where NSS reads them")
    .option('--to <dir>', 'the directory for passwd and group', '/var/lib/extrausers')
    .option('--every <seconds>', 'keep doing it', Number)
    .action(async ({ to, every }) =>
      (await import('../login-node/identities.ts')).copyIdentities(connect(), to, every),
    );
}
