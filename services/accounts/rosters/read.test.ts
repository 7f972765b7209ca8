import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { readRoster } from './read.ts';
import { nameTeams } from './team-names.ts';

/** Each entry as `LINE WHO [TEAM]`, and the lines of the other rows. */
async function read(file, options = {}) {
  const { entries, skipped, unresolved } = await readRoster(Buffer.from(file), { hasTeams: true, ...options });
  return {
    entries: entries.map(({ line, login, address, label }) =>
      [line, login ?? address, label].filter(Boolean).join(' '),
    ),
    ...(skipped.length > 0 && { skipped: skipped.map(({ line }) => line) }),
    ...(unresolved.length > 0 && { unresolved: unresolved.map(({ line }) => line) }),
  };
}

const MOODLE = `\uFEFFVorname,Nachname,E-Mail-Adresse,Gruppen
Jörg,Bühler,JBuehler@example.edu,Bären
Lina,Vogt,lvogt@example.edu,"Übung 2, Team Eulen"
Tim,Roth,troth@example.edu,
`;

test.each([
  [
    'a plain list',
    ' JBuehler \r\n\r\nlvogt@Example.edu\r\nTim Roth\r\n4711\r\n',
    { entries: ['1 jbuehler', '3 lvogt@example.edu'], unresolved: [4, 5] },
  ],
  [
    'a paste from a mail program',
    '"Bühler, Jörg" <jb@example.edu>; Vogt, Lina <lv@example.edu>, tr@example.edu ab@example.edu\nC D <cd@example.edu> E F <ef@example.edu>; Tim Roth',
    {
      entries: ['1 jb', '1 lv', '1 tr', '1 ab', '2 cd', '2 ef'].map((entry) => `${entry}@example.edu`),
      unresolved: [2],
    },
  ],
  [
    'eDoz',
    'Nummer\tFamilienname\tRufname\tE-Mail\n21-900-001\tBühler\tJörg\tjb@example.edu\n21-900-002\tVogt\tLina\t\n',
    { entries: ['2 jb@example.edu'], unresolved: [3] },
  ],
  ['Moodle', MOODLE, { entries: ['2 jbuehler@example.edu Bären', '4 troth@example.edu'], unresolved: [3] }],
  [
    'a Canvas gradebook',
    `Student;ID;SIS User ID;SIS Login ID;Section;Quiz 1 (7)\n;;;;;Manual Posting\n    Points Possible;;;;;10,00\nBühler, Jörg;11;a1;jbuehler;A;7,50\nVogt, Lina;12;a2;lv@example.edu;A;9,00\nStudent, Test;13;;${'3f'.repeat(20)};A;\nStudent, Test;14;;;A;`,
    { entries: ['4 jbuehler', '5 lv@example.edu'], skipped: [2, 3, 6, 7] },
  ],
  [
    'Canvas groups',
    'name,canvas_user_id,user_id,login_id,sections,group_name\n"Bühler, Jörg",11,a1,jbuehler,A,"Team 10: Salt, Pepper"\n',
    { entries: ['2 jbuehler Team 10: Salt, Pepper'] },
  ],
  [
    'ILIAS',
    '"Rolle/Status";"Benutzername";"E-Mail"\n"Mitglied";"jbuehler";""\n"Warteliste";"lvogt";""\n"Aufnahmeantrag";"troth";""\n"Tutor";"hta";""\n"Gast";"gast";""\n',
    { entries: ['2 jbuehler'], skipped: [3, 4, 5], unresolved: [6] },
  ],
  [
    'Blackboard',
    iconv.encode(
      '"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Availability"\r\n"Bühler"\t"Jörg"\t"jbuehler"\t"1"\t"Yes"\r\n"T"\t"H"\t"hta_PreviewUser"\t""\t"Yes"\r\n"Vogt"\t"Lina"\t"lvogt"\t"2"\t"No"\r\n',
      'utf16le',
      { addBOM: true },
    ),
    { entries: ['2 jbuehler'], skipped: [3, 4] },
  ],
  [
    'a file that has been through Excel',
    iconv.encode(
      'sep=;\r\nTeilnehmer, Frühjahr;;\r\n;;\r\nName;GRUPPE;Login\r\n"Bühler\nJörg";Bären;jbuehler\r\n;;\r\nVogt, Lina;Bären;lvogt\r\n',
      'windows-1252',
    ),
    { entries: ['5 jbuehler Bären', '8 lvogt Bären'], skipped: [1, 2] },
  ],
  ['a name whose comma shifts the cells', 'name,login\nVogt, Lina,lvogt\n', { entries: [], unresolved: [2] }],
  ['a stray quotation mark', 'name,login\n"Vogt,lvogt\nRoth,troth\n"Frei",cfrei\n', { entries: [], unresolved: [2] }],
  ['names alone', 'Name\nVogt\nRoth\n', { entries: [], skipped: [1], unresolved: [2, 3] }],
  ['a table without a header', 'Lina,Vogt\nTim;Roth\n', { entries: [], unresolved: [1, 2] }],
  ['a list in which a login reads like a header', 'lvogt\nuser\ntroth\n', { entries: ['3 troth'], unresolved: [1] }],
])('%s', async (_, file, expected) => expect(await read(file)).toEqual(expected));

test('a pattern picks the team out of several groups', async () => {
  expect((await read(MOODLE, { teamPattern: 'team *' })).entries).toEqual([
    '2 jbuehler@example.edu',
    '3 lvogt@example.edu Team Eulen',
    '4 troth@example.edu',
  ]);
});

test('groups mean nothing in a course without teams', async () => {
  expect(await read(MOODLE, { hasTeams: false })).toEqual({
    entries: ['2 jbuehler@example.edu', '3 lvogt@example.edu', '4 troth@example.edu'],
  });
});

test('a caller can name the columns', async () => {
  const file = 'Kürzel;Login;Tisch\nlvogt;yesterday;7\n';
  expect(await read(file, { loginColumn: 'kürzel', teamColumn: 'Tisch' })).toEqual({ entries: ['2 lvogt 7'] });
  await expect(read(file, { loginColumn: 'Konto' })).rejects.toThrow('No header in the file has Konto');
});

test.each([
  ['an old binary workbook', Buffer.from('d0cf11e0a1b11ae10000000000000000', 'hex'), 'Save it as CSV'],
  ['an open quotation mark', 'login,name\nlvogt,"Vogt\ntroth,Roth\n', 'never closed'],
  ['millions of rows', 'a\n'.repeat(4_000_000), '20000 people at most'],
  ['millions of cells', `login,name\na${','.repeat(9_000_000)}`, 'too long'],
])('%s is refused with the cause', (_, file, cause) => expect(read(file)).rejects.toThrow(cause));

test('team names are safe, distinct, and the same in the next upload', () => {
  const labels = ['Team 10: Lanterns', 'team 10 lanterns', '../../etc', 'Bären', 'BÄREN', '灯笼', '猫头鹰', 'Owls'];
  const names = nameTeams(labels, [{ name: 'owls', label: null }]);
  expect(new Set(names.values()).size).toBe(7);
  expect(names.values().every((name) => /^[a-z0-9][a-z0-9_-]{0,31}$/.test(name))).toBe(true);
  expect(['../../etc', 'BÄREN', 'Owls'].map((label) => names.get(label))).toEqual(['etc', 'baren', 'owls']);

  const stored = [...names].map(([label, name]) => ({ name, label }));
  for (const label of labels) expect(nameTeams([label], stored).get(label)).toBe(names.get(label));
});
