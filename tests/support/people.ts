/** Logins such as `s000`, `s001`, … */
export const logins = (prefix, count, first = 0) =>
  Array.from({ length: count }, (_, index) => `${prefix}${String(first + index).padStart(3, '0')}`);

export const inDays = (days) => new Date(Date.now() + days * 86_400_000).toISOString();

/** A course's members by login. */
export async function membersOf(api, tag) {
  const { items } = await api.get(`/v1/courses/${tag}/members?limit=1000`);
  return Object.fromEntries(items.map((member) => [member.login, member]));
}

/** The members of each Unix group that Bursar publishes, by name. */
export async function groupsOf(api) {
  const lines = (await api.get('/v1/identity/group')).trim().split('\n');
  const entries = lines.map((line) => line.split(':'));
  return Object.fromEntries(entries.map(([name, , , members]) => [name, members.split(',').filter(Boolean).sort()]));
}

export async function metricOf(api, series) {
  const line = (await api.get('/metrics/accounts')).split('\n').find((each) => each.startsWith(`${series} `));
  return Number(line.slice(series.length));
}
