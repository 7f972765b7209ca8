const formats = new Map<string, Intl.DateTimeFormat>();

/** An instant as people at the site read it: `2027-09-13 06:00`. */
export function formatLocal(instant: Date, timeZone: string): string {
  // Swedish is the locale whose short form is ISO order with a 24-hour clock.
  const format =
    formats.get(timeZone) ?? new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  formats.set(timeZone, format);
  return format.format(instant);
}
