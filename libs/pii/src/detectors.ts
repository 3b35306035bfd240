import { isIP } from 'node:net';
import type { Pii, PiiKind } from '@belay/messages';
import type { CountryCode } from 'libphonenumber-js';
import { cards, ibans, phoneExamples, phones } from './libraries.ts';

export interface Detector {
  kind: PiiKind;
  candidates: RegExp;
  /** The start of the candidate that is real, if any is. `before` is the text that leads up to it. */
  confirm(candidate: string, before: string, settings: Pii): string | false | undefined;
}

/** Scripts that put spaces between words. With others, an address would swallow the sentence before it. */
export const LETTER = '\\p{sc=Latin}\\p{sc=Greek}\\p{sc=Cyrillic}\\p{M}';
const LOCAL = `[${LETTER}\\d._%+'-]`;
const EMAIL = new RegExp(
  `[${LETTER}\\d_]${LOCAL}{0,63}@(?:[${LETTER}\\d-]{1,63}\\.){1,8}[${LETTER}]{2,24}`,
  'gu',
);

const DATE = /^\d{1,2}([./-])\d{1,2}\1\d{2,4}\b/;
const SAYS_PHONE =
  /\b(phone|tel|telephone|mobile|cell|fax|call|whatsapp|sms)(_?(number|no))?\W{1,4}((number|no|is|me|us|at|on)\W{1,3}){0,3}$/i;
const SAYS_REFERENCE =
  /\b(order|invoice|ticket|tracking|sku|ref|reference|case)(_?(number|no|id))?\W{1,4}((number|no|id|is)\W{1,3}){0,2}$/i;

const digitsOf = (text: string): string => text.replace(/\D/g, '');

/** A number may run on into the next, so its last groups are dropped until it is valid. */
function longestPhone(candidate: string, regions: (CountryCode | undefined)[]): string | undefined {
  for (let text = candidate; digitsOf(text).length >= 7; text = text.replace(/\D*\d+$/, '')) {
    const number = text.replace(/^00/, '+');
    const isValid = (defaultCountry?: CountryCode): boolean =>
      phones().parsePhoneNumberFromString(number, { defaultCountry, extract: false })?.isValid() ??
      false;
    if (regions.some(isValid)) return text;
  }
  return undefined;
}

/** Without a country code, many a number is valid somewhere. So it must also be written as a phone number is. */
function nationalPhone(
  candidate: string,
  before: string,
  { regions }: Pii,
): string | false | undefined {
  const isLabelled = SAYS_PHONE.test(before);
  if (!isLabelled && (DATE.test(candidate) || SAYS_REFERENCE.test(before))) return false;
  const [american] =
    /^(1[ .-]?)?(\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!\d)/.exec(candidate) ?? [];
  const isWrittenAsIn = (region: CountryCode): boolean => {
    const { getCountryCallingCode, getExampleNumber } = phones();
    if (getCountryCallingCode(region) === '1') return american !== undefined;
    if (/^\(?0\d{1,5}\D/.test(candidate)) return true;
    // Where numbers are written with a leading 0, one without it is no phone number.
    const example = getExampleNumber(region, phoneExamples())?.formatNational() ?? '0';
    return !/^\(?0/.test(example) && /^\d{2,4}([ -]\d{2,5}){2}/.test(candidate);
  };
  const plausible = (regions as CountryCode[]).filter(
    (region) => isLabelled || isWrittenAsIn(region),
  );
  const found = longestPhone(american ?? candidate, plausible);
  return found && (isLabelled || /\d\D+\d/.test(found)) && found;
}

const card = (shape: string): Detector => ({
  kind: 'card',
  candidates: new RegExp(`(?<!\\w|\\d\\.)${shape}(?!\\w)`, 'g'),
  confirm: (text) => cards().number(digitsOf(text), { luhnValidateUnionPay: true }).isValid && text,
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
    confirm: (text, before) =>
      /\b(ssn|social security)\W{1,4}((number|no|is)\W{1,3}){0,2}$/i.test(before) && isSsn(text),
  },
  {
    kind: 'ip',
    candidates: /(?<!\w|\w\.)\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)/g,
    confirm: (text, before) => isIP(text) > 0 && !/version\W{1,4}$/i.test(before) && text,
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
    confirm: (text) => longestPhone(text, [undefined]),
  },
  {
    kind: 'phone',
    candidates:
      /(?<![\w+#]|\w[./-]|\d{4} \d{4} )(?:\((?=\d{2,5}\)))?\d(?:[ ()./-]{0,3}\d){6,15}(?!\w)/g,
    confirm: nationalPhone,
  },
];
