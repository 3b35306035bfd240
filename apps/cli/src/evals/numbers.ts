// Reads numbers as people and models write them.

const SPACES = ' \\u00a0\\u2009\\u202f';
const CURRENCY = `(?:[A-Z]{0,2}\\p{Sc}|USD|EUR|GBP|CHF)[${SPACES}]?`;
/** A dash after a word or a number joins the two, as in "A-25" or "10-20". */
const MINUS = `(?:(?<![\\p{L}\\p{N}%)_-])[-\\u2010-\\u2013]|(?<![\\p{N})])\\u2212 ?|\\b(?:[Mm]inus|[Nn]egative) )`;
const DIGITS = `(?:\\d{1,3}(?:[${SPACES}]\\d{3})+(?!\\d)|\\d+|(?<![\\p{L}\\p{N}.])\\.\\d+)(?:[.,'\\u2019]\\d+)*`;
const NUMBER = new RegExp(
  `(?<minus>${MINUS}\\**(?:${CURRENCY})?)?(?:(?<whole>\\d+) (?=\\d+/\\d))?(?<digits>${DIGITS})(?<exponent>[eE][+-]?\\d+)?(?<rest>(?:[/^]-?\\d+(?:\\.\\d+)?)*)`,
  'gu',
);

/** The first that fits says what its marks mean. So `2,125` is in the thousands, and `2.125` is not. */
const FORMS = [
  { shape: /^\d*\.?\d+$/, point: '.' },
  { shape: /^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$|^[1-9]\d?(,\d\d)+,\d{3}(\.\d+)?$/, point: '.' },
  { shape: /^\d{1,3}([\s'\u2019]\d{3})+(\.\d+)?$/, point: '.' },
  { shape: /^\d+,\d+$|^\d{1,3}([\s.'\u2019]\d{3})+(,\d+)?$/, point: ',' },
];

function valueOf({ groups = {} }: RegExpExecArray): number | undefined {
  const { minus, whole = '0', digits = '', exponent = '', rest } = groups;
  const form = FORMS.find(({ shape }) => shape.test(digits));
  // A version, a date or a power must not pass for its last part.
  if (!form || (rest && !/^\/[1-9]\d*$/.test(rest))) return undefined;
  const plain = digits.split(form.point).map((part) => part.replace(/\D/g, ''));
  const size = Number(whole) + Number(plain.join('.') + exponent) / Number(rest?.slice(1) || 1);
  return minus ? -size : size;
}

/** Without LaTeX's marks, and with the plain forms of wide digits and signs. */
const evened = (text: string): string =>
  text
    .replace(/[\uff01-\uff5e]/g, (wide) => (wide === '，' ? wide : wide.normalize('NFKC')))
    .replace(/\{,\}|,\\!/g, ',')
    .replaceAll('\\,', ' ')
    .replaceAll('\\$', '$')
    .replace(/\\[dt]?frac\{(\d+)\}\{(\d+)\}/g, '$1/$2')
    .replace(/\^\{(-?\d+)\}/g, '^$1');

export function lastNumberIn(value: unknown): number | undefined {
  if (typeof value !== 'string') return typeof value === 'number' ? value : undefined;
  const last = [...evened(value).matchAll(NUMBER)].at(-1);
  return last && valueOf(last);
}

const AROUND_A_NUMBER = new RegExp(`^\\+?(?:${CURRENCY})?\\.?[${SPACES}]?(?:${CURRENCY}|%)?$`, 'u');

/** A value that is one number, with at most a currency or a percent sign. */
export function soleNumber(value: unknown): number | undefined {
  if (typeof value !== 'string') return lastNumberIn(value);
  const text = evened(value).trim();
  const [only, second] = text.matchAll(NUMBER);
  return only && !second && AROUND_A_NUMBER.test(text.replace(only[0], ''))
    ? valueOf(only)
    : undefined;
}
