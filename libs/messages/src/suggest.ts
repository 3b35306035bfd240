function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      const [diagonal = 0, above = 0, left = 0] = [row[j], row[j + 1], next[j]];
      next.push(Math.min(diagonal + (a[i] === b[j] ? 0 : 1), above + 1, left + 1));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

/** The known name that is a slip of the hand away, if one is. Letter case makes no difference. */
export function nearestTo(
  name: string,
  known: readonly string[],
  maxEdits = Infinity,
): string | undefined {
  const typed = name.slice(0, 128).toLowerCase();
  const [nearest] = known
    .map((candidate) => ({ candidate, distance: editDistance(typed, candidate.toLowerCase()) }))
    .sort((a, b) => a.distance - b.distance);
  if (!nearest) return undefined;
  const third = nearest.candidate.length / 3;
  const allowed = maxEdits === Infinity ? Math.max(2, third) : Math.min(maxEdits, third);
  return nearest.distance <= allowed ? nearest.candidate : undefined;
}

/** A sentence that points from a wrong name to the right ones. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return 'There are none.';
  const nearest = nearestTo(name, known);
  return nearest ? `Did you mean "${nearest}"?` : `Use one of: ${known.join(', ')}.`;
}
