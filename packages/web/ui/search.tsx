import type { VNode } from 'preact';

export const Search = ({ label, onChange }: { label: string; onChange(search: string): void }): VNode => (
  <input
    type="search"
    aria-label={label}
    placeholder={label}
    autocapitalize="off"
    spellcheck={false}
    onInput={({ currentTarget }) => onChange(currentTarget.value.trim().toLowerCase())}
  />
);

export const matches = (search: string, ...texts: (string | null)[]): boolean =>
  texts.some((text) => text?.toLowerCase().includes(search));
