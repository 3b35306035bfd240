import { checkResult, type Gives, type Node, type Subject, syntaxOf } from './cel.ts';

// The library could type the fields itself, but would then refuse `args.amount == 500` and
// `"note" in args`. So its check leaves them dynamic, and this one looks only for sure faults.

export type ValueType = 'double' | 'string' | 'bool' | 'list' | 'map';
/** Gives the type at a path such as `run.labels.team`, where it is certain. */
export type FieldTypes = (path: string[]) => ValueType | undefined;

const NAMES = {
  double: 'a number',
  string: 'a string',
  bool: 'true or false',
  list: 'a list',
  map: 'a map',
};
const NEEDS_ONE_TYPE = new Set(['==', '!=', '<', '<=', '>', '>=', '+', '-', '*', '/', '%']);
const OF_STRINGS = new Set(['startsWith', 'endsWith', 'contains', 'matchesInLinearTime']);

/** `a.b` and `a["b"]` alike. Undefined for anything but a variable and fixed names. */
function pathOf({ op, args }: Node, bound: unknown[]): string[] | undefined {
  if (op === 'id') return bound.includes(args) ? undefined : [args as string];
  if (op !== '.' && op !== '[]') return undefined;
  const [owner, key] = args as [Node, string | Node];
  const name = typeof key === 'string' ? key : key.op === 'value' && key.args;
  const path = pathOf(owner, bound);
  return path && typeof name === 'string' ? [...path, name] : undefined;
}

/** The fields of `variable` that an expression names, once it has passed its check. */
export function fieldsRead(
  expression: string,
  variable: string,
  subject: Subject = 'call',
): string[] {
  const { nodes, bound } = syntaxOf(expression, subject);
  return nodes.flatMap((node) => {
    const path = pathOf(node, bound);
    return path?.length === 2 && path[0] === variable ? path.slice(1) : [];
  });
}

function inferredTypeOf({ op, checkedType }: Node): ValueType | undefined {
  if (op === '?:' || op === '[]' || op === '.' || op === 'id') return undefined;
  const name = checkedType?.name.replace(/<.*/, '').replace(/^u?int$/, 'double') ?? '';
  return name in NAMES ? (name as ValueType) : undefined;
}

function faultOf(
  { op, args }: Node,
  typeOf: (node: Node) => ValueType | undefined,
): string | undefined {
  const mismatch = (node: Node, wanted: ValueType | undefined): string | undefined => {
    const type = typeOf(node);
    return type && wanted && type !== wanted
      ? `It uses ${NAMES[type]} as ${NAMES[wanted]}.`
      : undefined;
  };
  const [left, right] = [args].flat() as [Node, Node];
  if (NEEDS_ONE_TYPE.has(op)) return mismatch(left, typeOf(right));
  if (op === '&&' || op === '||') return mismatch(left, 'bool') ?? mismatch(right, 'bool');
  if (op === '!_' || op === '?:') return mismatch(left, 'bool');
  if (op === '.') return mismatch(left, 'map');
  if (op === 'rcall' && OF_STRINGS.has((args as [string])[0])) return mismatch(right, 'string');
  if (op !== 'in' || right.op !== 'list') return undefined;
  const faults = (right.args as Node[]).map((item) => mismatch(left, typeOf(item)));
  return faults.every(Boolean) ? faults[0] : undefined;
}

/** Where an expression that has passed its check takes a field for another type than it has. */
export function checkFieldTypes(
  expression: string,
  gives: Gives,
  subject: Subject,
  types: FieldTypes,
): string | undefined {
  const { nodes, bound } = syntaxOf(expression, subject);
  const typeOf = (node: Node): ValueType | undefined => {
    const path = pathOf(node, bound);
    return path ? types(path) : inferredTypeOf(node);
  };
  const faults = nodes.map((node) => faultOf(node, typeOf));
  return faults.find(Boolean) ?? checkResult(typeOf(nodes[0] as Node) ?? 'dyn', gives);
}
