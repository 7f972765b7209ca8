import type { Command } from 'commander';
import type { Role } from '#api/operation.ts';
import { callsApi } from '../command.ts';
import { allOf } from '../connection.ts';
import { listing, when } from '../print.ts';

export function addTokenCommands(program: Command): void {
  const token = program.command('token').description('issue, list and revoke tokens');
  callsApi(
    token
      .command('create <role>')
      .description('print a new token: admin, provisioner, spawner, monitor, node or user')
      .option('-u, --user <login>', 'whose it is, for the role user')
      .option('--name <name>', 'what it is for')
      .option('--expires-in <duration>', 'such as 90d (default: never)'),
    async ({ call }, role: Role, { user, name, expiresIn }: Partial<Record<'user' | 'name' | 'expiresIn', string>>) => {
      const issued = await call('POST /v1/tokens', { body: { role, user, name, expiresIn } });
      return { data: issued, lines: [issued.token] };
    },
  );
  callsApi(token.command('list').description('list valid tokens'), async ({ call }) =>
    listing(await allOf((query) => call('GET /v1/tokens', { query })), {
      Id: ({ id }) => id,
      Role: ({ role }) => role,
      User: ({ user }) => user,
      Name: ({ name }) => name,
      Expires: ({ expiresAt }) => when(expiresAt, 'never'),
    }),
  );
  callsApi(token.command('revoke <id>').description('revoke a token'), async ({ call }, id: string) => {
    await call('DELETE /v1/tokens/{id}', { params: { id } });
    return { data: { revoked: id }, lines: [`Revoked ${id}.`] };
  });
}

export function addLinkCommand(program: Command): void {
  callsApi(
    program
      .command('link')
      .description('print a link that signs in to the pages, once')
      .option('-u, --user <login>', 'as this person (default: as an admin)'),
    async ({ call }, { user }: { user?: string }) => {
      const link = await call('POST /v1/sign-in/links', { body: { user } });
      return { data: link, lines: [link.url] };
    },
  );
}
