import type { BusRecord } from './bus.ts';

export type Packable = Omit<BusRecord, 'topic'>;

const fitsOnALine = (value: BusRecord['value']): value is string =>
  typeof value === 'string' &&
  !value.includes('\n') &&
  !value.includes('\0') &&
  value.isWellFormed();

/** The records as JSON, and then a line for each value that they leave out, which spares escaping it again. */
export function pack(records: Packable[]): string {
  const lines = [''];
  const heads = records.map(({ key, headers, value }) =>
    fitsOnALine(value) && lines.push(value) ? { key, headers } : { key, headers, value },
  );
  lines[0] = JSON.stringify(heads);
  return lines.join('\n');
}

export function unpack(text: string): Packable[] {
  const lines = text.split('\n');
  let line = 0;
  return (JSON.parse(lines[0] ?? '') as Packable[]).map(
    ({ key, headers: { ...headers }, value }) => {
      if (value === undefined) return { key, headers, value: lines[++line] ?? null };
      // Bytes come back as JSON made them.
      const isBytes = value !== null && typeof value !== 'string';
      return { key, headers, value: isBytes ? Buffer.from(value) : value };
    },
  );
}
