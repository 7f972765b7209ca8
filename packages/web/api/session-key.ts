const NAME = 'bursar.session-key';

/** The page's half of the session. The other half is a cookie that no script can read. */
export const sessionKey = {
  get: (): string | null => localStorage.getItem(NAME),

  set(key: string | null): void {
    if (key === null) localStorage.removeItem(NAME);
    else localStorage.setItem(NAME, key);
    // Browsers tell only the other tabs.
    dispatchEvent(new Event('storage'));
  },
};
