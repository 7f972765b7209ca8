import { execFileSync } from 'node:child_process';
import { chownSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { setOwner, workspaceAccess } from '../../services/storage/directories/access.ts';
import { furnish } from '../../services/storage/directories/carry-out.ts';
import { removeTree, scratchDir } from '../support/bursar.ts';

const access = workspaceAccess({ gid: 70_001, taGid: 70_002 }, { gid: 70_003 });
const aclOf = (path) => execFileSync('getfacl', ['-np', path], { encoding: 'utf8' });

test('what is put in the place of a new workspace gets no ACL, and its neighbour does', async () => {
  const root = scratchDir();
  onTestFinished(() => void removeTree(root));
  const [own, link, foreign, target] = ['own one', 'link', 'foreign', 'target'].map((name) => join(root, name));
  for (const path of [own, foreign, target]) mkdirSync(path);
  setOwner(own, access);
  chownSync(foreign, 70_009, access.gid);
  symlinkSync(target, link);
  const before = [foreign, target].map(aclOf);
  const rows = [own, link, foreign].map((path, id) => {
    return { id, root, path, state: 'live', custody: 'full', links: [], needsAcl: true, problem: null };
  });

  await furnish({ rows, wanted: new Map(rows.map(({ id }) => [id, { access }])), volumes: new Map() });

  expect([foreign, target].map(aclOf)).toEqual(before);
  expect(aclOf(own)).toContain('default:group:70002:rwx');
  const refused = { needsAcl: true, problem: expect.stringContaining('Its ACL is not set') };
  expect(rows).toMatchObject([{ needsAcl: false, problem: null }, refused, refused]);
});
