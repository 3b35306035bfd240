import type { CountryCode } from 'libphonenumber-js';
import type { Context } from './detectors.ts';
import type { Effort } from './effort.ts';
import { SAYS_MONTH, SAYS_PHONE, SAYS_REFERENCE } from './labels.ts';
import { phoneCore, phoneExamples, phones, phoneTables } from './libraries.ts';

const DATE = /^\d{1,2}([./-])\d{1,2}\1(\d{3,4}|\d{2}(?!\1\d))\b/;
const DAY_AND_YEAR = /^\d\d (19|20)\d\d\b/;
const ZIP_PLUS_FOUR = /^\d{5}-\d{4}(?![./-]?\d)/;
const AMERICAN = /^(1[ .-]?)?(\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!\d)/;
/** A trunk prefix with a carrier's code, or a country code without its plus. */
const MAX_PREFIX_DIGITS = 4;

interface Plan {
  /** Undefined for numbers that name their country. */
  region?: CountryCode;
  style: 'american' | 'leading zero' | 'plain';
  minDigits: number;
  maxDigits: number;
}

const INTERNATIONAL: Plan = { style: 'plain', minDigits: 7, maxDigits: 19 };
const plans = new Map<string, Plan>();

function planOf(code: string): Plan {
  const known = plans.get(code);
  if (known) return known;
  const region = code as CountryCode;
  const { getCountryCallingCode, getExampleNumber } = phones();
  const metadata = new (phoneCore().Metadata)(phoneTables());
  metadata.selectNumberingPlan(region);
  const lengths = metadata.numberingPlan?.possibleLengths() ?? [];
  const example = getExampleNumber(region, phoneExamples())?.formatNational() ?? '0';
  const style = /^\(?0/.test(example) ? 'leading zero' : 'plain';
  const plan: Plan = {
    region,
    style: getCountryCallingCode(region) === '1' ? 'american' : style,
    minDigits: Math.min(...lengths),
    maxDigits: Math.max(...lengths) + MAX_PREFIX_DIGITS,
  };
  plans.set(code, plan);
  return plan;
}

/** A number may run on into the next, so its last groups are dropped until it is valid. */
function longestPhone(candidate: string, among: Plan[], effort: Effort): string | undefined {
  for (let text = candidate; among.length > 0; text = text.replace(/\D*\d+$/, '')) {
    const number = text.replace(/[^\d+]/g, '').replace(/^00/, '+');
    const digits = text.replace(/\D/g, '').length;
    if (digits < 7) break;
    effort.spend(2);
    const namesCountry = /^(\+|011)/.test(number);
    const isValid = ({ region: defaultCountry, minDigits, maxDigits }: Plan): boolean =>
      (namesCountry || (digits >= minDigits && digits <= maxDigits)) &&
      effort.lookUp(
        `${defaultCountry} ${number}`,
        () =>
          phones()
            .parsePhoneNumberFromString(number, { defaultCountry, extract: false })
            ?.isValid() ?? false,
      );
    if (among.some(isValid)) return text;
  }
  return undefined;
}

export function internationalPhone(candidate: string, { effort }: Context): string | undefined {
  return longestPhone(candidate, [INTERNATIONAL], effort);
}

function isWrittenAs(candidate: string, { style }: Plan): boolean {
  if (style === 'american') return AMERICAN.test(candidate);
  if (/^\(?0\d{1,5}\D/.test(candidate)) return true;
  // Where numbers are written with a leading 0, one without it is no phone number.
  return style === 'plain' && /^\d{2,4}([ -]\d{2,5}){2}/.test(candidate);
}

function isSomethingElse(candidate: string, { before, settings }: Context): boolean {
  return (
    DATE.test(candidate) ||
    (DAY_AND_YEAR.test(candidate) && SAYS_MONTH.test(before)) ||
    (ZIP_PLUS_FOUR.test(candidate) && settings.regions.includes('US')) ||
    /\w[./-]$/.test(before) ||
    SAYS_REFERENCE.test(before)
  );
}

/** Without a country code, many a number is valid somewhere. So it must also be written as a phone number is. */
export function nationalPhone(candidate: string, context: Context): string | false | undefined {
  const { before, after, listedAs, settings, effort } = context;
  const isLabelled = listedAs === 'phone' || SAYS_PHONE.test(before);
  const plausible = settings.regions
    .map(planOf)
    .filter((plan) => isLabelled || isWrittenAs(candidate, plan));
  if (plausible.length === 0 || (!isLabelled && isSomethingElse(candidate, context))) return false;
  const found = longestPhone(AMERICAN.exec(candidate)?.[0] ?? candidate, plausible, effort);
  if (!found || isLabelled) return found;
  const isPartOfAnId = /^-\d{5}/.test((candidate + after).slice(found.length));
  return /\d\D+\d/.test(found) && !isPartOfAnId && found;
}
