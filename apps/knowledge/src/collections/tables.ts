/** The row under a Markdown table's headings. */
const isRule = (line: string): boolean =>
  line.includes('|') &&
  line
    .trim()
    .replace(/^\||\|$/g, '')
    .split('|')
    .every((cell) => /^:?-+:?$/.test(cell.trim()));

export interface Table {
  /** Its headings and the rule under them, without padding, and a line break. */
  head: string;
  /** Where its headings begin, where its rows begin, and where they end. */
  start: number;
  rowsStart: number;
  end: number;
}

const unpadded = (line: string): string => line.trim().replace(/\s+/g, ' ');

/** The tables of a Markdown text, in order. */
export function tablesIn(text: string): Table[] {
  const tables: Table[] = [];
  let open: Table | undefined;
  let [at, above] = [0, ''];
  for (const line of text.split('\n')) {
    const end = at + line.length;
    if (!line.includes('|')) open = undefined;
    else if (open) open.end = end;
    else if (above.includes('|') && isRule(line)) {
      const head = `${unpadded(above)}\n${unpadded(line).replace(/-{4,}/g, '---')}\n`;
      tables.push((open = { head, start: at - above.length - 1, rowsStart: end + 1, end }));
    }
    [at, above] = [end + 1, line];
  }
  return tables;
}
