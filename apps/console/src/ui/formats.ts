export const count = (number: number): string => number.toLocaleString('en-US');

export const counted = (number: number, noun: string): string =>
  `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

/** Small amounts keep three digits, since one run costs a fraction of a cent. */
export function usd(amount: string | number): string {
  const digits = Number(amount) > 0 && Number(amount) < 1 ? { maximumSignificantDigits: 3 } : {};
  const text = Number(amount).toLocaleString('en-US', {
    style: 'currency',
    currency: 'USD',
    ...digits,
  });
  return text.replace(/\.\d$/, '$&0');
}

export const percent = (share: number): string => `${Number((100 * share).toFixed(1))}%`;

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 7_200_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `${Math.round(ms / 3_600_000)} h` : `${Math.round(ms / 86_400_000)} d`;
}

export const between = (start: string, end: string): string =>
  duration(Date.parse(end) - Date.parse(start));

const MOMENT = new Intl.DateTimeFormat(undefined, {
  weekday: 'short',
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
});

export const moment = (time: string | number): string => MOMENT.format(new Date(time));

export const words = (code: string): string => code.replaceAll('_', ' ');

/** Controls but tab and line ends, and the marks that hide or reorder text. */
const UNSEEN =
  /(?![\t\n\r])[\p{Cc}\u200b\u2028\u2029\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** So that a person approves what is really there. */
export const visible = (text: string): string =>
  text.replace(UNSEEN, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);

export const asText = (value: unknown): string =>
  typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '');

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function parsedIfJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
