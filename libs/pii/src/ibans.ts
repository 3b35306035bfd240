import type { Detector } from './detectors.ts';
import { ibans } from './libraries.ts';
import { gapOf, WRAPPED } from './separators.ts';

const GAP = gapOf(WRAPPED);
/** A country in small letters before a space is more likely a word, as in "at 12". */
const START = '(?<![a-zA-Z\\d])(?:[a-zA-Z]{2}|[A-Z]{2}[ .-])\\d{2}';
const NEXT = `(?:${GAP}[a-zA-Z\\d])`;

const lengthOf = (text: string): number =>
  ibans().countrySpecs[text.slice(0, 2).toUpperCase()]?.chars ?? 0;

export const IBAN_DETECTOR: Detector = {
  kind: 'iban',
  candidates: new RegExp(`${START}${NEXT}{11,31}`, 'g'),
  confirm(text) {
    const length = lengthOf(text);
    const [iban] = (length && new RegExp(`^${NEXT}{${length}}(?![a-zA-Z\\d])`).exec(text)) || [];
    return iban && ibans().isValidIBAN(iban.replace(/[\W_]/g, '').toUpperCase()) && iban;
  },
};

const UNFINISHED = new RegExp(`(?=(${START}${NEXT}{0,30}${GAP})$)`, 'g');

/** Whether more text could finish an IBAN that has begun. */
export const endsInsideIban = (text: string): boolean =>
  /(?<![a-zA-Z\d])[A-Z]{2} $/.test(text) ||
  [...text.matchAll(UNFINISHED)].some(
    ([, begun = '']) => begun.replace(/[\W_]/g, '').length < lengthOf(begun),
  );
