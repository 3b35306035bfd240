// How a secret that was written into a file is known: by its name, or by its looks.

const SECRET_NAMES = [
  /(authorization|api[-_]?key|token|secret|password|passwd|passphrase|cookie)$/i,
  // Not every key is one: SORT_KEY and PROJECT_KEY are not.
  /(secret|private|access|signing|encryption|license|master|service|role|subscription|account|auth|admin|app)[-_]?key([-_]?base)?$/i,
  /(^|[-_])(pass|pat)$|[-_]pwd$/i,
];

const KNOWN_KEYS =
  /(?<![\w/.-])(sk-[\w-]{20}|[sr]k_(live|test)_\w{8}|gh[pousr]_\w{20}|github_pat_\w{20}|glpat-[\w-]{20}|xox[abp]-[\w-]{10}|AKIA[A-Z\d]{16}|AIza[\w-]{35})|-----BEGIN [A-Z ]*PRIVATE KEY/g;
const IN_ADDRESS = /:\/\/[^\s/:@]*:([^\s/]+)@/g;
const AFTER_SCHEME = /\bBearer +([^\s"']+)/g;
/** As in `--token=x`, `?api_key=x`, `Server=a;Password=x`, `X-Api-Key: x` and `{"token": "x"}`. */
const AFTER_NAME =
  /(?<![\w-])(?=([\w-]+)["']?(?:=|: ?)["']?(?:(?:Bearer|Basic|Token) +)?([^\s"'&;,]+))/g;

export const looksSecret = (name: string): boolean => SECRET_NAMES.some((one) => one.test(name));

/** The parts of a text that are secret whatever the text is called. */
export function secretsWithin(text: string): string[] {
  const all = (pattern: RegExp) => [...text.matchAll(pattern)];
  return [
    ...all(KNOWN_KEYS).map(([start]) => start),
    ...[...all(IN_ADDRESS), ...all(AFTER_SCHEME)].map(([, secret = '']) => secret),
    ...all(AFTER_NAME).flatMap(([, name = '', value = '']) => (looksSecret(name) ? value : [])),
    // `$TOKEN` is for a shell to fill in, and `--use-token=true` is a switch.
  ].filter((secret) => !/^(\$\w+|true|false)$/.test(secret));
}
