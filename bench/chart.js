// Draws docs/performance.svg, or the file that is named, from what `bench`, `bench:service` and `bench:wide` last saved.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { FIGURES } from './support/figures.js';
import { median } from './support/interleave.js';

const [WIDTH, LEFT, SPAN, ROW] = [850, 330, 340, 24];
const TITLE = 'Warranto beside its peers and its floors';

function read(name, command) {
  const file = `${FIGURES}/${name}.json`;
  if (existsSync(file)) return JSON.parse(readFileSync(file));
  console.error(`${file} is missing: run ${command} first`);
  process.exit(1);
}

const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 1 : 0)}×`;
const escaped = (words) => words.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const text = (x, y, words, kind = '') => `<text x="${x}" y="${y}" class="${kind}">${escaped(words)}</text>`;

const peers = [read('evaluate', 'npm run bench'), read('service', 'npm run bench:service, with OPA,')].flatMap(
  (run) => run.peers,
);
const { figures, machine } = read('wide-matrix', 'npm run bench:wide');
const doors = [...new Set(figures.cells.map(({ door }) => door))].map((name) => {
  const ratios = figures.cells.filter(({ door }) => door === name).map(({ ratio }) => ratio);
  return {
    name: name.replaceAll('`', ''),
    ratio: median(ratios),
    note: `worst of ${ratios.length}: ${times(Math.max(...ratios))}`,
  };
});

const panels = [
  {
    heading: 'Times as fast as a peer, in the slower chain format. Longer is better',
    bars: peers,
    line: [1, 'the peer'],
    kind: 'peer',
  },
  {
    heading: 'Cost in floors, for the median input. Shorter is better',
    bars: doors,
    line: [figures.target, `target: at most ${figures.target}×`],
    kind: 'door',
  },
];

let top = 72;
const drawn = panels.flatMap(({ heading, bars, line: [mark, meaning], kind }) => {
  const most = Math.max(mark, ...bars.map(({ ratio }) => ratio));
  const length = (ratio) => Math.round((ratio / most) * SPAN);
  const [first, last] = [top + 14, top + 14 + bars.length * ROW];
  const shapes = [
    text(24, top, heading, 'heading'),
    ...bars.flatMap(({ name, ratio, note }, index) => {
      const y = first + index * ROW;
      return [
        text(LEFT - 10, y + 16, name, 'end'),
        `<rect x="${LEFT}" y="${y + 4}" width="${length(ratio)}" height="16" rx="2" class="${kind}"/>`,
        text(LEFT + SPAN + 46, y + 16, times(ratio), 'end value'),
        ...(note ? [text(LEFT + SPAN + 54, y + 16, note, 'note')] : []),
      ];
    }),
    `<path d="M${LEFT + length(mark)} ${first}V${last + 4}"/>`,
    text(LEFT + length(mark), last + 18, meaning, 'note middle'),
  ];
  top = last + 52;
  return shapes;
});

const inWords = ({ heading, bars }) =>
  `${heading}. ${bars.map(({ name, ratio, note }) => `${name}: ${times(ratio)}${note ? ` (${note})` : ''}`).join('; ')}.`;

// It has its own background, since a page's theme need not be the one that the reader's system prefers.
writeFileSync(
  process.argv[2] ?? 'docs/performance.svg',
  `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${top}" viewBox="0 0 ${WIDTH} ${top}" role="img" aria-labelledby="title" aria-describedby="figures">
<title id="title">${TITLE}</title>
<desc id="figures">${escaped(panels.map(inWords).join(' '))}</desc>
<style>
  svg { --page: #fff; --ink: #1f2328; --faint: #59636e; --peer: #2a9d8f; --door: #4c86d9 }
  @media (prefers-color-scheme: dark) { svg { --page: #0d1117; --ink: #f0f6fc; --faint: #9198a1 } }
  text { font: 13px system-ui, sans-serif; fill: var(--ink) }
  path { stroke: var(--ink); stroke-width: 1.5; stroke-dasharray: 4 3 }
  .page { fill: var(--page) } .peer { fill: var(--peer) } .door { fill: var(--door) }
  .title { font-size: 18px } .title, .heading, .value { font-weight: 600 } .note { font-size: 11px; fill: var(--faint) }
  .end { text-anchor: end } .middle { text-anchor: middle }
</style>
<rect width="100%" height="100%" rx="8" class="page"/>
${[text(24, 36, TITLE, 'title'), ...drawn, text(24, top - 14, machine, 'note')].join('\n')}
</svg>
`,
);
