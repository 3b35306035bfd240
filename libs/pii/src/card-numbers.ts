import type { Context, Detector } from './detectors.ts';
import { NAMES_CARD, SAYS_CARD, SAYS_REFERENCE } from './labels.ts';
import { cards } from './libraries.ts';
import { gapOf, LOOSE, TIGHT } from './separators.ts';

// One long number in ten passes the Luhn check. So the less a number is written as cards are, the more
// else must speak for it.

interface Written {
  text: string;
  digits: string;
  /** The lengths of its groups, such as `4 6 5`. */
  shape: string;
  gaps: string[];
}

const PRINTED = /^4 (4 4 4( 3)?|6 [45])$/;
const IN_FOURS = /^(4 ){3,4}[1-4]$/;
const FOURS_RUN_TOGETHER = /^((4|8|12)( |$))+$/;
const TIGHT_GAP = new RegExp(`^[${TIGHT}]*$`);

/** Each start of the candidate that ends with a group and is long enough, longest first. */
function* startsOf(candidate: string): Generator<Written> {
  const [groups, gaps] = [candidate.split(/\D+/), candidate.match(/\D+/g) ?? []];
  for (let text = candidate; groups.join('').length >= 13; groups.pop()) {
    const shape = groups.map(({ length }) => length).join(' ');
    yield { text, digits: groups.join(''), shape, gaps: gaps.slice(0, groups.length - 1) };
    text = text.replace(/\D+\d+$/, '');
  }
}

/** Spaces around a mark do not make it another mark. */
const marksOf = (gaps: string[]): string[] => gaps.map((gap) => gap.trim() || ' ');
const areAlike = (gaps: string[]): boolean => new Set(marksOf(gaps)).size <= 1;

/** Maestro and others take nearly any length, which would fit too many lists. */
const hasUsualLength = (digits: string): boolean =>
  /^(3[47]\d{13}|3[0689]\d{12}|\d{16}|62\d{17})$/.test(digits);

function isCardByItsForm(
  { text, digits, shape, gaps }: Written,
  before: string,
  after: string,
): boolean {
  const [gap] = gaps;
  if (!gap) return !SAYS_REFERENCE.test(before) || /\bcard (\w+\W+){1,2}$/i.test(before);
  if (PRINTED.test(shape) && gaps.every((one) => one === gap) && /^[ -]$/.test(gap)) return true;

  if (!hasUsualLength(digits) && !PRINTED.test(shape)) return false;
  const marks = marksOf(gaps).join('');
  if (PRINTED.test(shape) || IN_FOURS.test(shape)) {
    const isInAList =
      (before.endsWith(gap) && /\d{4}$/.test(before.slice(0, -gap.length))) ||
      (after.startsWith(gap) && /^\d{4}/.test(after.slice(gap.length)));
    // With "- -" it is two ranges.
    return !isInAList && (areAlike(gaps) || (/^[ -]+$/.test(marks) && marks !== '- -'));
  }
  const isAlone = !/\d[ .-]{1,3}$|\w-$/.test(before) && !/^([ .-]{1,3}\d|-\w)/.test(after);
  if (!isAlone || SAYS_REFERENCE.test(before)) return false;
  return FOURS_RUN_TOGETHER.test(shape) ? /^[ -]+$/.test(marks) : /^\d+(-\d+){2,}$/.test(text);
}

function isCardByItsLabel({ digits, shape, gaps }: Written): boolean {
  if (PRINTED.test(shape) || IN_FOURS.test(shape)) return true;
  const inLine = gaps.filter((gap) => !/^ *[\r\n]+ *$/.test(gap));
  const breaks = gaps.length - inLine.length;
  // With a dot, these are a decimal or a column of amounts or dates.
  if (inLine.includes('.') && (gaps.length === 1 || breaks > 0)) return false;
  return (
    gaps.length > 0 &&
    breaks <= 1 &&
    hasUsualLength(digits) &&
    inLine.every((gap) => TIGHT_GAP.test(gap)) &&
    areAlike(inLine)
  );
}

function longestCard(
  candidate: string,
  { effort }: Context,
  isPlausible: (written: Written) => boolean,
): string | undefined {
  for (const written of startsOf(candidate)) {
    effort.spend(1);
    const isValid = (): boolean =>
      cards().number(written.digits, { luhnValidateUnionPay: true }).isValid;
    if (isPlausible(written) && effort.lookUp(`card ${written.digits}`, isValid))
      return written.text;
  }
  return undefined;
}

const digitsWith = (separators: string): string =>
  `\\d(?:${gapOf(separators)}\\d){12,18}(?![a-zA-Z\\d]|_(?!\\d))`;

export const CARD_DETECTORS: Detector[] = [
  {
    kind: 'card',
    candidates: new RegExp(
      `(?<!\\w|\\d\\.)(?=\\d{13}|\\d{4,12}[${TIGHT}]{1,5}\\d{4}|\\d+-\\d+-)${digitsWith(TIGHT)}`,
      'g',
    ),
    confirm: (candidate, context) =>
      longestCard(candidate, context, (written) =>
        isCardByItsForm(
          written,
          context.before,
          candidate.slice(written.text.length) + context.after,
        ),
      ),
  },
  {
    kind: 'card',
    candidates: new RegExp(`(?=\\d)(?<!\\w|\\d${gapOf(LOOSE)})${digitsWith(LOOSE)}`, 'g'),
    confirm: (candidate, context) =>
      SAYS_CARD.test(context.before) && longestCard(candidate, context, isCardByItsLabel),
  },
];

const ENDS_IN_A_GAP = new RegExp(`\\d[${LOOSE}]{1,5}$`);

/** Whether these words may end between two groups of a card that they name. */
export const endsInsideCard = (words: string): boolean =>
  ENDS_IN_A_GAP.test(words) && NAMES_CARD.test(words);
