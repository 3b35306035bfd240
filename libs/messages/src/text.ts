/** At most `length` code units, and never half of a character. */
export function startOfText(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, '');
}

/** csv-stringify's options for a spreadsheet, which would run a user's text as a formula, or split it at a semicolon. */
export const SPREADSHEET_CSV = {
  escape_formulas: true,
  record_delimiter: 'windows',
  quoted_match: /[\r\n;\t]/,
} as const;
