import * as fc from 'fast-check';
import { chunksOfMarkdown, chunksOfText } from './chunks.ts';

it('loses no character, splits none, and keeps to its size', () => {
  const parts = fc.array(
    fc.constantFrom('word', ' ', '. ', '\n', '\n\n', '😀'.repeat(150), '語。'),
    { size: 'large' },
  );
  const bare = (text) => text.replace(/\s/g, '');
  fc.assert(
    fc.property(parts, (pieces) => {
      const texts = chunksOfText(pieces.join(''), 201).map(({ text }) => text);
      expect(bare(texts.join(''))).toBe(bare(pieces.join('')));
      expect(texts.filter((text) => text.length > 201 || !text.isWellFormed())).toEqual([]);
    }),
    { seed: 1 },
  );
});

it('cuts at a paragraph where it can', () => {
  const paragraph = 'One. '.repeat(25).trim();
  expect(chunksOfText(`${paragraph}\n\n${paragraph}`, 200)).toEqual([
    { text: paragraph },
    { text: paragraph },
  ]);
});

it.each(['\n', '\r\n'])(
  'gives each chunk its headings, and takes none from code, with %j',
  (end) => {
    const lines = [
      '\ufeffIntro',
      '# A',
      '### B',
      '```sh',
      '# comment',
      '```',
      '## C',
      '',
      'D',
      '===',
      'Last',
    ];
    expect(chunksOfMarkdown(lines.join(end), 200)).toEqual([
      { text: 'Intro' },
      { heading: 'A > B', text: '```sh\n# comment\n```' },
      { heading: 'A > C', text: 'A > C' },
      { heading: 'D', text: 'Last' },
    ]);
  },
);

describe.each([
  ['| Town | Days |\n|:--|--:|', (i) => `| St. Ives ${i} | Two. Or ${i} |`],
  [`Town${' '.repeat(60)}| Days\n${'-'.repeat(64)}| ---`, (i) => `St. Ives ${i} | ${i}`],
])('a long table under %j', (head, rowOf) => {
  const rows = Array.from({ length: 40 }, (_none, i) => rowOf(i));

  it.each([0, 10, 17, 30])('keeps its headings and whole rows, after %i sentences', (count) => {
    const markdown = `${'We ship. '.repeat(count)}\n\n${head}\n${rows.join('\n')}\n\n${'The end. '.repeat(60)}`;
    const texts = chunksOfMarkdown(markdown, 200).map(({ text }) => text);
    const lines = texts.flatMap((text) => text.split('\n'));
    expect(lines.filter((line) => line.includes('Ives'))).toEqual(rows);
    expect(texts.filter((text) => text.includes('Ives') !== /Town +\| Days/.test(text))).toEqual(
      [],
    );
    expect(texts.filter((text) => text.length > 200)).toEqual([]);
  });
});

it('repeats the headings over the parts of a row that is longer than a chunk', () => {
  const chunks = chunksOfMarkdown(`|A|B|\n|-|-|\n|1|${'word '.repeat(200)}|`, 200);
  expect(chunks.filter(({ text }) => !text.startsWith('|A|B|\n|-|-|\n'))).toEqual([]);
  expect(chunks.flatMap(({ text }) => text.match(/word/g))).toHaveLength(200);
});

it('does not cut where a word is broken at the end of a line', () => {
  const texts = chunksOfText(`${'word '.repeat(38)}pay-\nments are due`, 200);
  expect(texts.at(-1).text).toBe('pay-\nments are due');
});
