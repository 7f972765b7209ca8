import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Attribute, Change, Client } from 'ldapts';
import { removeTree, scratchDir } from './bursar.ts';
import { freePort } from './ports.ts';
import { until } from './wait.ts';

export const BASE = 'dc=example,dc=edu';
export const READER = { dn: `cn=bursar,${BASE}`, password: 'reader-secret' };
const MANAGER = `cn=manager,${BASE}`;

const personDn = (login) => `uid=${login},${BASE}`;

/** It answers only over TLS, only after a bind, and with more than 300 entries only page by page. */
const configuration = (dir) => `
${['core', 'cosine', 'nis', 'inetorgperson'].map((name) => `include /etc/ldap/schema/${name}.schema`).join('\n')}
modulepath /usr/lib/ldap
moduleload back_mdb
moduleload memberof
TLSCertificateFile ${dir}/cert.pem
TLSCertificateKeyFile ${dir}/key.pem
security tls=1
sizelimit size.soft=300 size.hard=300 size.prtotal=unlimited
database mdb
suffix ${BASE}
rootdn ${MANAGER}
rootpw manager-secret
directory ${dir}/data
dbnosync
access to * by users read by anonymous auth
overlay memberof
`;

const entries = (people) =>
  [
    `dn: ${BASE}\nobjectClass: domain\ndc: example`,
    `dn: ${READER.dn}\nobjectClass: person\ncn: bursar\nsn: bursar\nuserPassword: ${READER.password}`,
    ...Object.entries(people).map(
      ([login, mail]) =>
        `dn: ${personDn(login)}\nobjectClass: inetOrgPerson\nuid: ${login}\ncn: x\nsn: x\nmail: ${mail}`,
    ),
  ].join('\n\n');

/** Debian's slapd with these people, given as addresses by login. */
export async function startSlapd(people) {
  const dir = scratchDir();
  chmodSync(dir, 0o755);
  mkdirSync(join(dir, 'data'));
  const [caFile, configFile] = [join(dir, 'cert.pem'), join(dir, 'slapd.conf')];
  const certificate =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ldap -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...certificate.split(' '), '-keyout', join(dir, 'key.pem'), '-out', caFile], {
    stdio: 'ignore',
  });
  writeFileSync(configFile, configuration(dir));
  execFileSync('/usr/sbin/slapadd', ['-q', '-f', configFile], { input: `${entries(people)}\n` });

  const [url, secureUrl] = [`ldap://127.0.0.1:${await freePort()}`, `ldaps://127.0.0.1:${await freePort()}`];
  const server = spawn('/usr/sbin/slapd', ['-d', '0', '-f', configFile, '-h', `${url} ${secureUrl}`], {
    stdio: 'ignore',
  });
  const manager = new Client({ url: secureUrl, tlsOptions: { ca: readFileSync(caFile) } });
  await until('slapd answers', () => manager.bind(MANAGER, 'manager-secret').then(() => true));

  // A groupOfNames needs a member, so an empty one holds the empty DN.
  const dnsOf = (logins) => (logins.length > 0 ? logins.map(personDn) : ['']);
  return {
    url,
    secureUrl,
    caFile,
    add: (dn, entry) => manager.add(dn, entry),
    addGroup: (cn, logins) =>
      manager.add(`cn=${cn},${BASE}`, { objectClass: 'groupOfNames', cn, member: dnsOf(logins) }),
    setMembers: (cn, logins) =>
      manager.modify(
        `cn=${cn},${BASE}`,
        new Change({ operation: 'replace', modification: new Attribute({ type: 'member', values: dnsOf(logins) }) }),
      ),
    freeze: () => server.kill('SIGSTOP'),
    thaw: () => server.kill('SIGCONT'),
    async stop() {
      server.kill('SIGKILL');
      await once(server, 'exit');
      removeTree(dir);
    },
  };
}
