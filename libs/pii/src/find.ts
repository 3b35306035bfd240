import type { Pii } from '@belay/messages';
import { linearPattern } from '@belay/rules';
import { type Detector, DETECTORS } from './detectors.ts';

const CONTEXT = 48;

export interface Finding {
  kind: Detector['kind'];
  start: number;
  end: number;
}

/** Plain digits, spaces and hyphens in place of their other forms and of JSON's escapes. Every index stays. */
function evened(text: string): string {
  return text
    .replace(/\\[nrt]/g, '\n\n')
    .replace(/[\u00a0\u2007\u2009\u202f]/g, ' ')
    .replace(/[\u2010-\u2013\u2212]/g, '-')
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize('NFKC'));
}

function* findWith(
  { kind, candidates, confirm }: Detector,
  text: string,
  settings: Pii,
): Generator<Finding> {
  if (kind === 'email' && !text.includes('@')) return;
  candidates.lastIndex = 0;
  for (let match; (match = candidates.exec(text));) {
    const start = match.index;
    const real = confirm(match[0], text.slice(Math.max(0, start - CONTEXT), start), settings);
    // A real one may start inside a candidate that is none.
    candidates.lastIndex = start + (real ? real.length : 1);
    if (real) yield { kind, start, end: start + real.length };
  }
}

/** In order, and without overlaps. What `allow` matches whole is left out, with all that lies inside it. */
export function findPii(text: string, settings: Pii): Finding[] {
  const plain = evened(text);
  if (!/[\d@]/.test(plain)) return [];
  const all = DETECTORS.filter(({ kind }) => settings.kinds.includes(kind))
    .flatMap((detector) => [...findWith(detector, plain, settings)])
    .sort((a, b) => a.start - b.start || b.end - a.end);

  const merged: Finding[] = [];
  for (const finding of all) {
    const last = merged.at(-1);
    if (last && finding.start < last.end) last.end = Math.max(last.end, finding.end);
    else merged.push(finding);
  }
  const allowed = settings.allow.map((source) => linearPattern(`^(?:${source})$`));
  return merged.filter(
    ({ start, end }) => !allowed.some((pattern) => pattern.test(text.slice(start, end))),
  );
}
