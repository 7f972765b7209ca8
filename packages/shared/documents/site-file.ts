import { readFile } from 'node:fs/promises';
import { checkSite } from '#policy/site/check.ts';
import { SiteDocument } from '#policy/site.ts';
import { errorMessage, misconfigured } from '../problem.ts';
import { parseDocument } from './parse.ts';
import { validated } from './validate.ts';

export async function readSiteFile(path: string): Promise<SiteDocument> {
  try {
    return validated(SiteDocument, parseDocument(await readFile(path), 'yaml'), checkSite);
  } catch (error) {
    throw misconfigured(`${path}: ${errorMessage(error)}`);
  }
}
