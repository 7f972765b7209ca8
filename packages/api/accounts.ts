import { courseOperations } from './accounts/courses.ts';
import { siteOperations } from './accounts/site.ts';
import { tokenOperations } from './accounts/tokens.ts';

export const accountsOperations = { ...siteOperations, ...courseOperations, ...tokenOperations };
export type AccountsApi = typeof accountsOperations;
