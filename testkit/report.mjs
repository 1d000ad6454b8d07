// The benchmarks' figures, as Markdown.
export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
export const shown = (number) => number?.toLocaleString('en', { maximumSignificantDigits: 3 }) ?? '';
export const table = (rows) => {
  const [head, ...body] = rows.map((cells) => `| ${cells.join(' | ')} |`);
  console.log([head, `|${' --- |'.repeat(rows[0].length)}`, ...body, ''].join('\n'));
};

export const atLeast = (what, value, bound) => [
  what,
  shown(value),
  `${bound} or more`,
  value >= bound ? 'Met' : 'Missed',
];
export const atMost = (what, value, bound) => [
  what,
  shown(value),
  `${bound} or less`,
  value <= bound ? 'Met' : 'Missed',
];
export const goals = (rows) => table([['Measure', 'Figure', 'Goal', 'Outcome'], ...rows]);
