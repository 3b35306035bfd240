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

/** Such as "2 h 30 min". Nothing is rounded. */
export function exactDuration(seconds: number): string {
  const parts = {
    d: Math.floor(seconds / 86_400),
    h: Math.floor(seconds / 3600) % 24,
    min: Math.floor(seconds / 60) % 60,
    s: seconds % 60,
  };
  return Object.entries(parts)
    .flatMap(([unit, number]) => (number ? `${number} ${unit}` : []))
    .join(' ');
}

const MOMENT_PARTS = {
  weekday: 'short',
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
} as const;
const MOMENT = new Intl.DateTimeFormat(undefined, MOMENT_PARTS);
const WITH_YEAR = new Intl.DateTimeFormat(undefined, { ...MOMENT_PARTS, year: 'numeric' });

export const momentWithYear = (time: string | number): string => WITH_YEAR.format(new Date(time));

/** It leaves out the year if that is the present one. */
export function moment(time: string | number): string {
  const date = new Date(time);
  return (date.getFullYear() === new Date().getFullYear() ? MOMENT : WITH_YEAR).format(date);
}

export const { timeZone } = MOMENT.resolvedOptions();

/** Such as 2026-12-25, where the browser is. */
export const dayOf = (time: string | number | Date): string =>
  new Date(time).toLocaleDateString('sv');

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
