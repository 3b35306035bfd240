import type { Pii } from '@belay/messages';
import { linearPattern } from '@belay/rules';
import { type Detector, DETECTORS } from './detectors.ts';
import type { Effort } from './effort.ts';
import { percentDecoded, unescaped } from './escapes.ts';
import type { Span } from './json-text.ts';
import { type ListedKind, wordsOf } from './labels.ts';

/** As in `::1a2`. */
const SHORTEST_FINDING = 5;
const BEFORE = 48;
const AFTER = 12;
const STEPS_IN_A_CANDIDATE = 3;
const STEPS_IN_A_SEARCH = 3;

export interface Finding extends Span {
  kind: Detector['kind'];
  /** Without JSON's escapes. A URL's stay, so that the URL can be restored as it was. */
  value: string;
}

export interface Search {
  settings: Pii;
  effort: Effort;
  /** The key that the text stands under. It may say what the text is, as a word before it would. */
  key?: string;
  listedAt(index: number): ListedKind | undefined;
}

/** Plain digits, spaces and hyphens in place of their other forms and of JSON's escapes. Every index stays. */
export function evened(text: string): string {
  return text
    .replace(/\\[nrtbf]/g, '\n\n')
    .replace(/[\u00a0\u2007\u2009\u202f]/g, ' ')
    .replace(/[\u2010-\u2013\u2212]/g, '-')
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize('NFKC'));
}

function* findWith(
  { kind, candidates, confirm }: Detector,
  text: string,
  { settings, effort, key, listedAt }: Search,
): Generator<Omit<Finding, 'value'>> {
  if (kind === 'email' && !text.includes('@')) return;
  const lead = key ? `${key.slice(-BEFORE)}: ` : '';
  candidates.lastIndex = 0;
  for (let match; (match = candidates.exec(text));) {
    effort.spend(STEPS_IN_A_CANDIDATE);
    const start = match.index;
    const end = candidates.lastIndex;
    const before = start < BEFORE ? lead + text.slice(0, start) : text.slice(start - BEFORE, start);
    const real = confirm(match[0], {
      before: wordsOf(before),
      after: text.slice(end, end + AFTER),
      listedAs: listedAt(start),
      settings,
      effort,
    });
    // A real one may start inside a candidate that is none.
    candidates.lastIndex = start + (real ? real.length : 1);
    if (real) yield { kind, start, end: start + real.length };
  }
}

function findAll(plain: string, search: Search): Omit<Finding, 'value'>[] {
  search.effort.spend(STEPS_IN_A_SEARCH);
  return DETECTORS.filter(({ kind }) => search.settings.kinds.includes(kind)).flatMap(
    (detector) => [...findWith(detector, plain, search)],
  );
}

/** A % may also be a plain one, so this adds to the search of the text as it stands. */
function findEncoded(plain: string, search: Search): Omit<Finding, 'value'>[] {
  const { text, sourceOf } = percentDecoded(plain);
  if (text.length === plain.length) return [];
  const listedAt: Search['listedAt'] = (index) => search.listedAt(sourceOf(index));
  return findAll(evened(text), { ...search, listedAt }).map(({ kind, start, end }) => ({
    kind,
    start: sourceOf(start),
    end: sourceOf(end),
  }));
}

/** In order, and without overlaps. What `allow` matches whole is left out, with all that lies inside it. */
export function findPii(given: string, search: Search): Finding[] {
  if (given.length < SHORTEST_FINDING) return [];
  const { text, sourceOf } = unescaped(given);
  const plain = evened(text);
  if (!/[\d@]/.test(plain)) return [];
  const { allow } = search.settings;
  const isAllowed = (value: string): boolean =>
    allow.some((source) => linearPattern(`^(?:${source})$`).test(value));
  const inPlain: Search = { ...search, listedAt: (index) => search.listedAt(sourceOf(index)) };
  const all = [...findAll(plain, inPlain), ...findEncoded(plain, inPlain)].sort(
    (a, b) => a.start - b.start || b.end - a.end,
  );

  const merged: typeof all = [];
  for (const finding of all) {
    const last = merged.at(-1);
    if (last && finding.start < last.end) last.end = Math.max(last.end, finding.end);
    else merged.push(finding);
  }
  return merged
    .map(({ kind, start, end }) => ({
      kind,
      start: sourceOf(start),
      end: sourceOf(end),
      value: text.slice(start, end),
    }))
    .filter(({ value }) => !isAllowed(value) && !isAllowed(percentDecoded(value).text));
}
