import { isIP } from 'node:net';
import type { Pii, PiiKind } from '@belay/messages';
import type { Effort } from './effort.ts';
import { type ListedKind, SAYS_REFERENCE, SAYS_SSN, SAYS_VERSION } from './labels.ts';
import { cards, ibans } from './libraries.ts';
import { internationalPhone, nationalPhone } from './phone-numbers.ts';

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

const digitsOf = (text: string): string => text.replace(/\D/g, '');

/** One long number in ten passes the Luhn check. */
const isOrderNumber = (text: string, before: string): boolean =>
  !/\D/.test(text) && SAYS_REFERENCE.test(before) && !/\bcard (\w+\W+){1,2}$/i.test(before);

const card = (shape: string): Detector => ({
  kind: 'card',
  candidates: new RegExp(`(?<!\\w|\\d\\.)${shape}(?!\\w)`, 'g'),
  confirm(text: string, { before, effort }: Context): string | false {
    const isValid = (): boolean =>
      cards().number(digitsOf(text), { luhnValidateUnionPay: true }).isValid;
    return !isOrderNumber(text, before) && effort.lookUp(`card ${text}`, isValid) && text;
  },
});

const isSsn = (text: string): string | false =>
  /^(?!000|666|9)\d{3}(?!00)\d{2}(?!0000)/.test(digitsOf(text)) && text;

export const DETECTORS: Detector[] = [
  {
    kind: 'email',
    candidates: EMAIL,
    confirm: (text) => !/\.(png|jpe?g|gif|svg|webp)$/i.test(text) && text,
  },
  {
    kind: 'iban',
    candidates: /(?<![a-z\d])[a-z]{2}\d{2}(?:[ -]?[a-z\d]){11,31}/gi,
    confirm(text: string): string | false | undefined {
      const length = ibans().countrySpecs[text.slice(0, 2).toUpperCase()]?.chars;
      const [iban] = (length && new RegExp(`^(?:[ -]?\\w){${length}}(?!\\w)`).exec(text)) || [];
      return iban && ibans().isValidIBAN(iban.replace(/\W/g, '').toUpperCase()) && iban;
    },
  },
  card('\\d{13,19}'),
  card('\\d{4}([ -])\\d{4}\\1\\d{4}\\1\\d{4}'),
  card('\\d{4}([ -])\\d{4}\\1\\d{4}\\1\\d{4}\\1\\d{3}'),
  card('\\d{4}([ -])\\d{6}\\1\\d{4,5}'),
  { kind: 'ssn', candidates: /(?<!\w|\w-)\d{3}([ -])\d{2}\1\d{4}(?!\w|-\d)/g, confirm: isSsn },
  {
    kind: 'ssn',
    candidates: /(?<!\w)\d{9}(?!\w)/g,
    confirm: (text, { before, listedAs }) =>
      (listedAs === 'ssn' || SAYS_SSN.test(before)) && isSsn(text),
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
