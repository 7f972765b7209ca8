import { type RawBuilder, sql } from 'kysely';

const escaped = (text: string): string => text.replace(/[^\w@-]/g, String.raw`\$&`);

/** A Postgres pattern for a login, with or without a domain, and for these addresses. */
export const namePattern = (login: string, addresses: string[] = []): string =>
  `(?:${[...addresses.map(escaped), String.raw`${escaped(login)}(?:@[\w.-]*\w)?`].join('|')})`;

export const asOwnWord = (pattern: string): string => String.raw`(?<![\w.@-])${pattern}(?![\w@-]|\.\w)`;

/** A text column with the pseudonym wherever the pattern matches. */
export const withPseudonym = (column: string, pattern: string, pseudonym: string): RawBuilder<string> =>
  sql`regexp_replace(${sql.ref(column)}, ${pattern}, ${pseudonym}, 'gi')`;
