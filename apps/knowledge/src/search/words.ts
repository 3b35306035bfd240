import { stemmer } from 'stemmer';

const STOP_WORDS = new Set(
  (
    'a an and are as at be been by can could did do does for from had has have how i if in is it its me my of on or ' +
    's should so that the their them there they this to was we were what when where which who will with would you your'
  ).split(' '),
);

/** These scripts put no spaces between words. */
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const segmenter = new Intl.Segmenter('und', { granularity: 'word' });

/** In lower case, and without the accents of Latin letters. */
export function wordsOf(text: string): string[] {
  const plain = text
    .toLowerCase()
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .normalize('NFC');
  return (plain.match(/[\p{L}\p{N}\p{M}]+/gu) ?? []).flatMap((word) =>
    UNSPACED.test(word) ? Array.from(segmenter.segment(word), ({ segment }) => segment) : word,
  );
}

const LINE_END = '[ \\t]{0,8}\\r?\\n[ \\t]{0,8}';
const BREAK = new RegExp(
  `[-\\u2010]${LINE_END}|\\u00ad(?:${LINE_END})?|(?<=${UNSPACED.source}|ー)${LINE_END}`,
  'gu',
);
const BROKEN_WORD = new RegExp(
  `(?<![\\p{L}\\p{M}])[\\p{L}\\p{M}]+(?:(?:${BREAK.source})[\\p{L}\\p{M}]+)+`,
  'gu',
);

/**
 * The words that a line's end or a soft hyphen took apart. Their parts are searched too, since
 * "third-party" may be broken at its own hyphen.
 */
function rejoinedIn(text: string): string[] {
  if (!/[\n\u00ad]/.test(text)) return [];
  return (text.match(BROKEN_WORD) ?? []).flatMap((broken) => {
    const parts = new Set(wordsOf(broken));
    return wordsOf(broken.replace(BREAK, '')).filter((word) => !parts.has(word));
  });
}

/** The words that tell texts apart, as their English stems. */
export const termsOf = (text: string): string[] =>
  [...wordsOf(text), ...rejoinedIn(text)].flatMap((word) =>
    STOP_WORDS.has(word) ? [] : stemmer(word),
  );
