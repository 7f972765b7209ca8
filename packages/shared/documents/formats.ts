function isDate(text: string): boolean {
  // Years from 1900 to 2999: others are typing errors, and leave no room for arithmetic.
  // Date rolls 30 February over into March, so the test is whether it reads back the same.
  return /^(19|2\d)\d\d-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) === true;
}

function isInstant(text: string): boolean {
  const hasForm = /^.{10}[T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d:\d\d)$/.test(text);
  return hasForm && isDate(text.slice(0, 10)) && !Number.isNaN(Date.parse(text));
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

/** The string formats that schemas may name. */
export const formats = {
  date: isDate,
  'date-time': isInstant,
  'time-zone': isTimeZone,
  ending: (text: string): boolean => text === 'never' || isDate(text) || isInstant(text),
};
