import Type from 'typebox';
import { CalendarDate, Closed, Matching, Name, Named, Text } from '../fields.ts';

const UnixId = Type.Integer({ minimum: 1000, maximum: 2 ** 31 - 1 });

/** The site file's keys about people and the calendar. */
export const peopleFields = {
  identity: Type.Optional(
    Type.Enum(['managed', 'system'], {
      description: 'Whether Bursar gives new logins a uid, or the host must know them.',
    }),
  ),
  idRange: Type.Optional(Closed({ first: UnixId, last: UnixId }, 'The uids and gids that Bursar may hand out.')),
  loginGroup: Type.Optional(Name),
  mailDomains: Type.Optional(Type.Array(Matching('[A-Za-z0-9.-]{1,253}', 'a domain such as example.edu'))),
  terms: Type.Optional(Named(Closed({ starts: Type.Optional(CalendarDate), holidaysEnd: CalendarDate }), Text(64))),
};
