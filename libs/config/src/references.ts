// `${VAR}` and `${VAR:-default}` as Claude Code writes them, and `${env:VAR}` as Cursor and VS Code do.

const REFERENCE = /\$\$\{|\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

export interface Reference {
  variable: string;
  fallback?: string;
}

/** `$${` stands for a plain `${`. What is put in is not looked at again. */
export function expand(text: string, valueOf: (reference: Reference) => string): string {
  return text.replace(REFERENCE, (_all, variable?: string, fallback?: string) =>
    variable ? valueOf({ variable, fallback }) : '${',
  );
}

export function referencesIn(text: string): Reference[] {
  return [...text.matchAll(REFERENCE)].flatMap(([, variable, fallback]) =>
    variable ? { variable, fallback } : [],
  );
}
