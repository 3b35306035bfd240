import { isIP } from 'node:net';
import type { Pii, PiiKind } from '@belay/messages';
import { CARD_DETECTORS } from './card-numbers.ts';
import type { Effort } from './effort.ts';
import { IBAN_DETECTOR } from './ibans.ts';
import { type ListedKind, SAYS_REFERENCE, SAYS_SSN, SAYS_VERSION } from './labels.ts';
import { internationalPhone, nationalPhone } from './phone-numbers.ts';
import { digitsOf, gapOf, TIGHT } from './separators.ts';

export interface Context {
  /** The words that lead up to the candidate. */
  before: string;
  after: string;
  /** What the key of a list or object around it names. */
  listedAs?: ListedKind;
  settings: Pii;
  effort: Effort;
}

export interface Detector {
  kind: PiiKind;
  candidates: RegExp;
  /** The start of the candidate that is real, if any is. */
  confirm(candidate: string, context: Context): string | false | undefined;
}

/** Scripts that put spaces between words. With others, an address would swallow the sentence before it. */
export const LETTER = '\\p{sc=Latin}\\p{sc=Greek}\\p{sc=Cyrillic}\\p{M}';
const LOCAL = `[${LETTER}\\d._%+'-]`;
const EMAIL = new RegExp(
  `[${LETTER}\\d_]${LOCAL}{0,63}@(?:[${LETTER}\\d-]{1,63}\\.){1,8}[${LETTER}]{2,24}`,
  'gu',
);

const isSsn = (text: string): string | false =>
  /^(?!000|666|9)\d{3}(?!00)\d{2}(?!0000)/.test(digitsOf(text)) && text;

const labelledSsn: Detector['confirm'] = (text, { before, listedAs }) =>
  (listedAs === 'ssn' || SAYS_SSN.test(before)) && isSsn(text);

export const DETECTORS: Detector[] = [
  {
    kind: 'email',
    candidates: EMAIL,
    confirm: (text) => !/\.(png|jpe?g|gif|svg|webp)$/i.test(text) && text,
  },
  IBAN_DETECTOR,
  ...CARD_DETECTORS,
  { kind: 'ssn', candidates: /(?<!\w|\w-)\d{3}([ -])\d{2}\1\d{4}(?!\w|-\d)/g, confirm: isSsn },
  {
    kind: 'ssn',
    candidates: /(?<!\w|\w[.-]|\d - )\d{3}(\.| - )\d{2}\1\d{4}(?!\w|\1\d)/g,
    confirm: (text, { before }) =>
      !SAYS_VERSION.test(before) && !SAYS_REFERENCE.test(before) && isSsn(text),
  },
  { kind: 'ssn', candidates: /(?<!\w)\d{9}(?!\w)/g, confirm: labelledSsn },
  {
    kind: 'ssn',
    // It has no check digit, so only a label tells it from other numbers in other groups.
    candidates: new RegExp(
      `(?=\\d)(?<!\\w|\\d${gapOf(TIGHT)})\\d(?:${gapOf(TIGHT)}\\d){8}(?!\\w|[.-]\\d)`,
      'g',
    ),
    confirm: labelledSsn,
  },
  {
    kind: 'ip',
    candidates: /(?<!\w|\w\.)\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)/g,
    confirm: (text, { before }) => isIP(text) > 0 && !SAYS_VERSION.test(before) && text,
  },
  {
    kind: 'ip',
    candidates: /(?<!\w)[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}(?:\.\d{1,3}){0,3}(?!\w)/gi,
    confirm: (text) =>
      [text, text.replace(/:$/, '')].find(
        (one) => isIP(one) > 0 && /\w{3}/.test(one) && /\d/.test(one),
      ),
  },
  {
    kind: 'phone',
    candidates: /(?<!\w)(?:\+|00(?=[1-9]\d{0,2}[ (-]))\d(?:[ ()./-]{0,3}\d){6,17}/g,
    confirm: internationalPhone,
  },
  {
    kind: 'phone',
    // It may end before an extension, and not in the hour of a time.
    candidates:
      /(?<![\w+#]|\d[./-]|\d{4} \d{4} )(?:\((?=\d{2,5}\)))?\d(?:[ ()./-]{0,3}\d){6,15}(?=x\d|ext|\W|$)(?!(?<= \d\d?):\d\d)/gi,
    confirm: nationalPhone,
  },
];
