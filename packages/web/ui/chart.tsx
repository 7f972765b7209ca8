import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type uPlot from 'uplot';
import { day, hours } from '../format.ts';
import { Legend, seriesColour } from './meter.tsx';

export interface DailySeries {
  /** Consecutive dates, as `2027-03-01`. */
  days: string[];
  series: { name: string; seconds: number[] }[];
}

const FONT = '12px Inter, system-ui, sans-serif';
const darkScheme = matchMedia('(prefers-color-scheme: dark)');

/** A canvas cannot read the theme, so an element resolves the colour for it. */
function themeColour(element: HTMLElement, name: string): string {
  element.style.color = `var(--${name})`;
  return getComputedStyle(element).color;
}

function draw(Plot: typeof uPlot, box: HTMLElement, data: DailySeries, onPoint: (index?: number) => void): uPlot {
  const { days, series } = data;
  const colour = (name: string) => (): string => themeColour(box, name);
  // Bars stack when each is drawn as a running total, the tallest first.
  const stacked = series
    .map((_, index) => ({
      index,
      totals: days.map((_, at) => series.slice(0, index + 1).reduce((sum, each) => sum + (each.seconds[at] ?? 0), 0)),
    }))
    .reverse();
  const axis = { stroke: colour('muted'), font: FONT, ticks: { show: false } };
  const options: uPlot.Options = {
    width: box.clientWidth,
    height: box.clientHeight,
    padding: [8, 12, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? undefined)] },
    scales: {
      x: { time: false, range: [-0.5, days.length - 0.5] },
      y: { range: (_plot, _min, max) => [0, Math.max(1, max * 1.05)] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 64,
        incrs: [1, 2, 7, 14, 28, 56, 112, 364],
        grid: { show: false },
        values: (_plot, ticks) => ticks.map((at) => (days[at] ? day(days[at]) : '')),
      },
      {
        ...axis,
        size: 52,
        space: 40,
        grid: { stroke: colour('line'), width: 1 },
        values: (_plot, ticks) => ticks.map((tick) => `${tick.toLocaleString('en')}h`),
      },
    ],
    series: [
      {},
      ...stacked.map(({ index }) => ({
        fill: colour(`series-${seriesColour(index)}`),
        width: 0,
        points: { show: false },
        paths: Plot.paths.bars?.({ size: [0.72, 40] }),
      })),
    ],
  };
  const inHours = stacked.map(({ totals }) => totals.map((seconds) => seconds / 3600));
  return new Plot(options, [days.map((_, at) => at), ...inHours], box);
}

/** Hours a day as stacked bars. The legend gives the totals, or the day under the pointer. */
export function DailyChart({ data, label }: { data: DailySeries; label: string }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState<number>();

  useEffect(() => {
    const mounted = new AbortController();
    void import('uplot').then(({ default: Plot }) => {
      const element = box.current;
      if (!element || mounted.signal.aborted) return;
      const plot = draw(Plot, element, data, setPointed);
      const resizes = new ResizeObserver(() =>
        plot.setSize({ width: element.clientWidth, height: element.clientHeight }),
      );
      resizes.observe(element);
      darkScheme.addEventListener('change', () => plot.redraw(), { signal: mounted.signal });
      mounted.signal.addEventListener('abort', () => {
        resizes.disconnect();
        plot.destroy();
      });
    });
    return () => mounted.abort();
  }, [JSON.stringify(data)]);

  const pointedDay = data.days[pointed ?? -1];
  const amount = (seconds: number[]): number =>
    pointedDay ? (seconds[pointed ?? 0] ?? 0) : seconds.reduce((sum, each) => sum + each, 0);
  return (
    <div class="stack tight">
      <div class="heading">
        <Legend labels={data.series.map(({ name, seconds }) => `${name} ${hours(amount(seconds))}`)} />
        <small>{pointedDay ? day(pointedDay) : `Since ${day(data.days[0] ?? '')}`}</small>
      </div>
      <div ref={box} class="chart" role="img" aria-label={label} />
    </div>
  );
}
