import { endsInsideCard } from './card-numbers.ts';
import { LETTER } from './detectors.ts';
import { percentDecoded, unescaped } from './escapes.ts';
import { evened } from './find.ts';
import { endsInsideIban } from './ibans.ts';
import { wordsOf } from './labels.ts';
import type { Redactor } from './redactor.ts';
import { RARE } from './separators.ts';

/** Longer than an IBAN with its spaces. */
const QUIET = 48;
/** Longer than an IBAN, or a card with its label, in the widest groups. */
const WIDEST = 210;
const NUMERIC = /[\p{Nd}+(\uff08\uff0b]/u;
/** No finding holds one of these, except between the groups of a card or an IBAN. */
const BARRIER = new RegExp(
  `[^${LETTER}\\p{Nd}\\p{Zs}\\p{Pd}\\p{Cs}\\u2212\\uff01-\\uff5e${RARE}.:_%+'@()/\\\\[\\]#]`,
  'u',
);

function endsAWord(text: string, index: number): boolean {
  const last = text.charAt(index - 1);
  if (BARRIER.test(last)) return true;
  if (last !== ' ') return false;
  const before = text.slice(Math.max(0, index - QUIET), index);
  return !NUMERIC.test(before) || /\p{L}{5}[.:]? $/u.test(before);
}

/** Whether no finding can lie across the place before `index`, whatever comes next. */
function isSafeCut(text: string, index: number): boolean {
  if (!endsAWord(text, index)) return false;
  const plain = evened(unescaped(text.slice(Math.max(0, index - WIDEST), index)).text);
  return ![plain, evened(percentDecoded(plain).text)].some(
    (before) => endsInsideIban(before) || endsInsideCard(wordsOf(before)),
  );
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
