import { matchesGlob } from './linear-pattern.ts';

const MAX_EDITS = 2;

const lettersOf = (name: string): string => name.toLowerCase().replace(/[_.:/-]/g, '');

/** The fewest letters to add, drop, change or swap in a pattern, so that it matches the name. */
function editsBetween(pattern: string, name: string): number {
  const rows = [Array.from({ length: name.length + 1 }, (_, j) => j)];
  const at = (i: number, j: number): number => rows[i]?.[j] ?? Infinity;
  for (let i = 1; i <= pattern.length; i++) {
    const letter = pattern[i - 1];
    const row: number[] = [];
    rows.push(row);
    for (let j = 0; j <= name.length; j++) {
      const isSame = letter === '?' || letter === name[j - 1];
      const isSwap = letter === name[j - 2] && pattern[i - 2] === name[j - 1];
      row.push(
        letter === '*'
          ? Math.min(at(i - 1, j), at(i, j - 1))
          : Math.min(
              at(i - 1, j) + 1,
              at(i, j - 1) + 1,
              at(i - 1, j - 1) + Number(!isSame),
              isSwap ? at(i - 2, j - 2) + 1 : Infinity,
            ),
      );
    }
  }
  return at(pattern.length, name.length);
}

/**
 * The known name that a name or pattern was likely meant to match, if it matches none. Letter case,
 * separators and a missing `SERVER.` count as no edit.
 */
export function meantBy(
  pattern: string,
  known: readonly string[],
  maxEdits = MAX_EDITS,
): string | undefined {
  if (known.some((name) => matchesGlob(pattern, name))) return undefined;
  const typed = lettersOf(pattern);
  const { length } = typed.replace(/[*?]/g, '');
  const hasStar = typed.includes('*');
  // A few letters beside a star are nearly in any name.
  let fewest = Math.min(maxEdits, Math.floor(length / (hasStar ? 4 : 3))) + 1;
  let meant: string | undefined;
  for (const name of known) {
    for (const form of new Set([name, name.slice(name.indexOf('.') + 1)].map(lettersOf))) {
      if (!hasStar && Math.abs(form.length - typed.length) >= fewest) continue;
      const edits = editsBetween(typed, form);
      if (edits < fewest) [fewest, meant] = [edits, name];
    }
  }
  return meant;
}
