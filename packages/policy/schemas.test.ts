import { expect, test } from 'vitest';
import { CourseDefinition } from './course.ts';
import { SiteDocument } from './site.ts';

// After changing a schema, write the files again with: npx vitest run --project unit --update schemas
test.each([
  ['site', 'Bursar site file', SiteDocument],
  ['course', 'Bursar course definition', CourseDefinition],
])('the JSON Schema that editors use for a %s is current', async (name, title, schema) => {
  const document = { $schema: 'http://json-schema.org/draft-07/schema#', title, ...schema };
  await expect(`${JSON.stringify(document, null, 2)}\n`).toMatchFileSnapshot(`../../docs/schemas/${name}.json`);
});
