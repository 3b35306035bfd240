import { Spend } from '@belay/messages';
import { stringify } from 'csv-stringify/sync';

const { key, ...amounts } = Spend.shape;

/** For a spreadsheet, which needs the mark to read UTF-8 and would run a user's name as a formula. */
export function toCsv(keyName: string, items: Spend[]): string {
  const columns = [
    { key: 'key', header: keyName },
    ...Object.keys(amounts).map((name) => ({ key: name })),
  ];
  return stringify(items, {
    columns,
    header: true,
    bom: true,
    escape_formulas: true,
    record_delimiter: 'windows',
    quoted_match: /[\r\n;\t]/,
  });
}
