import { LETTER } from './detectors.ts';
import type { Redactor } from './redactor.ts';

/** Longer than an IBAN with its spaces. */
const QUIET = 48;
const NUMERIC = /[\p{Nd}+(\uff08\uff0b]/u;
/** No finding holds one of these. */
const BARRIER = new RegExp(
  `[^${LETTER}\\p{Nd}\\p{Zs}\\p{Pd}\\p{Cs}\\u2212\\uff01-\\uff5e.:_%+'@()/\\\\[\\]#]`,
  'u',
);

/** Whether no finding can lie across the place before `index`, whatever comes next. */
function isSafeCut(text: string, index: number): boolean {
  const last = text.charAt(index - 1);
  if (BARRIER.test(last)) return true;
  if (last !== ' ') return false;
  const before = text.slice(Math.max(0, index - QUIET), index);
  return !NUMERIC.test(before) || /\p{L}{5}[.:]? $/u.test(before);
}

/** Masks a text while it grows. It holds back the tail that may yet become part of a finding. */
export class StreamMask {
  private masked = '';
  private cut = 0;
  private searched = 0;

  constructor(private readonly redactor: Redactor) {}

  /** Gives the start of what the whole text will be masked as. */
  of(textSoFar: string): string {
    let index = textSoFar.length;
    while (index > this.searched && !isSafeCut(textSoFar, index)) index--;
    if (index > this.searched) {
      this.masked += this.redactor.range(textSoFar.slice(0, index), this.cut, index).text;
      this.cut = index;
    }
    this.searched = Math.max(this.searched, textSoFar.length);
    return this.masked;
  }
}
