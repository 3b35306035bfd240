// What the words before a number, or the key above it, say that it is.

/** Takes names apart, so that `mobilePhone` and `customer_ssn` are read as prose is. */
export const wordsOf = (text: string): string =>
  text.replace(/_|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, ' ');

const PHONE = '(cell|tele|mobile)?phone|tel|mobile|fax';
const SSN = 'ssn|social security';
const NUMBERED = 's?( ?(number|num|no|nr)s?)?( ?\\d\\d?)?';

export const SAYS_PHONE = new RegExp(
  `\\b(${PHONE}|cell|call|whats ?app|sms)${NUMBERED}\\W{1,8}((number|no|is|me|us|at|on)\\W{1,3}){0,3}$`,
  'i',
);
export const SAYS_SSN = new RegExp(
  `\\b(${SSN})${NUMBERED}\\W{1,8}((number|no|is)\\W{1,3}){0,2}$`,
  'i',
);

export const NAMES_CARD =
  /\b((credit|debit|master)?card(number|no)?|visa|amex|american express|maestro|diners|jcb|union ?pay|cc|pan)\b/i;
/** A bracket would open a list. */
export const SAYS_CARD = new RegExp(`${NAMES_CARD.source}[^\\d[]{1,24}$`, 'i');

const ID = '[ -]?((number|id)s?|no\\.?)';
/** No comma, full stop or line break, after which a new thought starts. */
const JOINT = `[ \\t:=#"'\\\\*(\\[-]`;
export const SAYS_REFERENCE = new RegExp(
  `\\b((order|invoice|ticket|tracking|parcel|sku|ref\\.?|reference)(${ID})?|case(${ID}|(?= ?#)))${JOINT}{1,8}(is${JOINT}{1,3})?$`,
  'i',
);

export const SAYS_VERSION =
  /version\W{1,6}$|\b(chrome|chromium|cri os|edge?|edg a|opr|opera|firefox|safari|browser|electron)\/$/i;
export const SAYS_MONTH =
  /\b(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)\.? +$/i;

export type ListedKind = 'phone' | 'ssn';

const LISTS_PHONES = new RegExp(`\\b(${PHONE})${NUMBERED}$`, 'i');
const LISTS_SSNS = new RegExp(`\\b(${SSN})${NUMBERED}$`, 'i');

/** The kind that a key names for all that its list or object holds. */
export function kindListedBy(key: string): ListedKind | undefined {
  const words = wordsOf(key.slice(-48));
  if (LISTS_PHONES.test(words)) return 'phone';
  return LISTS_SSNS.test(words) ? 'ssn' : undefined;
}
