import type { CourseUsage } from '#api/scheduler/usage.ts';
import type { DailySeries } from '../ui/chart.tsx';

const DAY_MS = 86_400_000;
const FEWEST_DAYS = 14;
const MOST_DAYS = 366;

/** The API lists only the days with charges. A chart needs every day through `lastDay`, for each job type. */
export function dailySeries(used: CourseUsage['days'], lastDay: string): DailySeries {
  const byDate = new Map(used.map(({ date, byJobType }) => [date, new Map(Object.entries(byJobType))]));
  const sinceFirst = (Date.parse(lastDay) - Date.parse([...byDate.keys()].sort()[0] ?? lastDay)) / DAY_MS + 1;
  const length = Math.min(MOST_DAYS, Math.max(FEWEST_DAYS, sinceFirst));
  const days = Array.from({ length }, (_, index) =>
    new Date(Date.parse(lastDay) - (length - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
  const names = [...new Set(used.flatMap(({ byJobType }) => Object.keys(byJobType)))].sort();
  return { days, series: names.map((name) => ({ name, seconds: days.map((day) => byDate.get(day)?.get(name) ?? 0) })) };
}
