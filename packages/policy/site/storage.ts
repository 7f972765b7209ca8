import Type from 'typebox';
import { Closed, Duration, Matching, PositiveDuration, Size } from '../fields.ts';

const Path = Matching(String.raw`(?!.*(?:^|/)\.\.(?:/|$))[^\n:]{1,1000}`, 'a path without .., a colon or a line break');
const areaFields = { path: Type.Optional(Path), quota: Type.Optional(Size) };

export const StorageDocument = Closed({
  root: Type.Optional(Matching(String.raw`/[^\n:]{0,1000}`, 'an absolute path')),
  home: Type.Optional(Closed({ ...areaFields, keepFor: Type.Optional(Duration) })),
  scratch: Type.Optional(
    Closed({
      ...areaFields,
      sweepAt: Type.Optional(Matching(String.raw`(?:[01]?\d|2[0-3]):[0-5]\d`, 'a time of day such as "23:00"')),
      retention: Type.Optional(
        Type.Array(Closed({ below: Type.Optional(Size), upTo: Type.Optional(Size), maxAge: PositiveDuration })),
      ),
    }),
  ),
  course: Type.Optional(Closed(areaFields)),
  workspace: Type.Optional(Closed({ path: Type.Optional(Path) })),
});
