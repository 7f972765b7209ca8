export const median = (samples) => {
  const sorted = samples.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};

export const figure = (value) => Number(value.toPrecision(3)).toLocaleString('en');

/** `median (lowest to highest)` */
export const summary = (samples) =>
  `${figure(median(samples))} (${figure(Math.min(...samples))} to ${figure(Math.max(...samples))})`;

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function repeated(count, sample) {
  const samples = [];
  for (let index = 0; index < count; index++) samples.push(await sample(index));
  return samples;
}

export function printTable(header, rows) {
  for (const cells of [header, header.map(() => '---'), ...rows]) console.log(`| ${cells.join(' | ')} |`);
}
