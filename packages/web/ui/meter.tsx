import type { VNode } from 'preact';

const SERIES_COLOURS = 4;

export const seriesColour = (index: number): number => index % SERIES_COLOURS;

/** Parts of a whole. It only illustrates: the same numbers always stand beside it as text. */
export const Meter = ({ parts, total }: { parts: number[]; total: number }): VNode => (
  <div class="meter" aria-hidden="true">
    {parts.map(
      (part, index) =>
        part > 0 && (
          <span
            key={index}
            data-series={seriesColour(index)}
            style={{ width: `${Math.min(100, (100 * part) / (total || 1))}%` }}
          />
        ),
    )}
  </div>
);

export const Legend = ({ labels }: { labels: string[] }): VNode => (
  <ul class="legend">
    {labels.map((label, index) => (
      <li key={index}>
        <span data-series={seriesColour(index)} />
        {label}
      </li>
    ))}
  </ul>
);
