// The manual's tables of keys and of routes, from the specifications.

const cell = (text) => text.replaceAll('|', '\\|');
const tableOf = (heads, rows) =>
  [heads, heads.map(() => '-'), ...rows]
    .map((row) => `| ${row.map(cell).join(' | ')} |`)
    .join('\n');

/** All that a schema stands for: itself, what it refers to, and its alternatives. */
function formsOf(root, schema) {
  const { $ref, anyOf = [], oneOf = [], allOf = [] } = schema;
  const named = $ref ? [root.definitions[$ref.split('/').at(-1)]] : [];
  return [schema, ...[...named, ...anyOf, ...oneOf, ...allOf].flatMap((one) => formsOf(root, one))];
}

/** Those of an object, or of the entries of a list or a map. */
function keysOf(root, schema) {
  const forms = formsOf(root, schema);
  const own = forms.flatMap(({ properties = {} }) => Object.entries(properties));
  if (own.length > 0) return own.filter(([key], i) => own.findIndex(([one]) => one === key) === i);
  const entries = forms.flatMap((form) => form.items ?? (form.additionalProperties || []));
  return entries.flatMap((entry) => keysOf(root, entry));
}

function defaultOf({ default: value }) {
  if (value === undefined || value === '') return '';
  if (typeof value !== 'object') return `\`${value}\``;
  if (!Array.isArray(value)) return '';
  return value.map((item) => `\`${item}\``).join(', ');
}

function rowsAt(specifications, path) {
  const [file, ...keys] = path.split('.');
  const root = specifications[`${file}.schema.json`];
  const schema = keys.reduce((outer, key) => new Map(keysOf(root, outer)).get(key), root);
  return keysOf(root, schema).map(([key, value]) => {
    const { description } = formsOf(root, value).find((form) => form.description) ?? {};
    if (!description) throw new Error(`${path}.${key} is in the manual. Give it a describe().`);
    return [`\`${key}\``, defaultOf(value), description];
  });
}

function routesIn({ paths }) {
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { summary, 'x-roles': roles = [] }]) => [
      `\`${method.toUpperCase()} ${path}\``,
      summary,
      roles.join(', '),
    ]),
  );
}

/** Fills the table after each `<!-- routes -->`, and after each `<!-- keys of PATH -->`, which may leave out those that it shares with another path. */
export function withTables(page, specifications) {
  const marked = /(<!-- (?:routes|keys of (\S+)(?: beyond (\S+))?) -->)\n*(?:\|.*\n)*/g;
  return page.replace(marked, (_all, mark, path, other) => {
    if (!path)
      return `${mark}\n\n${tableOf(['Route', 'Does', 'Roles'], routesIn(specifications['openapi.json']))}\n\n`;
    const shared = other ? rowsAt(specifications, other).map(String) : [];
    const rows = rowsAt(specifications, path).filter((row) => !shared.includes(String(row)));
    return `${mark}\n\n${tableOf(['Key', 'Default', 'Meaning'], rows)}\n\n`;
  });
}
