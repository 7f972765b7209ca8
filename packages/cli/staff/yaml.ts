import { stringify } from 'yaml';

// In a file of its own, so that only the command that prints YAML loads the library.
export const yamlLines = (document: unknown): string[] => stringify(document).trimEnd().split('\n');
