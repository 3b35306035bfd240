// Where a body's source names each of its variables, and what it does to them there.
import type { AnyNode } from 'acorn';
import { findNodeAt, fullAncestor } from 'acorn-walk';
import { analyze, type Variable } from 'eslint-scope';

const LIST_METHOD = /^(push|pop|shift|unshift|splice|sort|reverse|fill)$/;
const MAP_METHOD = /^(set|add|delete|clear)$/;
const DATE_METHOD = /^set(UTC)?(FullYear|Month|Date|Hours|Minutes|Seconds|Time)$/;

export interface Place {
  node: AnyNode;
  /** The nodes around it, the nearest first. */
  around: AnyNode[];
}

/** One place where a variable is named. */
export interface Use extends Place {
  /** The keys of the part that it names, as far as the source says. */
  keys: string[];
  /** The method that it calls on that part. */
  method?: string;
  /** The expression that changes the variable or a part of it. */
  change?: AnyNode;
  /** It gives the variable a value, and takes none. */
  onlyWrites: boolean;
}

export const holds = (outer: AnyNode, inner: AnyNode): boolean =>
  outer.start <= inner.start && inner.end <= outer.end;

export const isFunction = ({ type }: AnyNode): boolean => type.includes('Function');

export const keyOf = (node: AnyNode | undefined): string | undefined =>
  node?.type === 'MemberExpression' && !node.computed && node.property.type === 'Identifier'
    ? node.property.name
    : undefined;

export const methodOf = (node: AnyNode | undefined): string | undefined =>
  node?.type === 'CallExpression' ? keyOf(node.callee) : undefined;

export const has = (root: AnyNode, test: (node: AnyNode) => boolean): boolean =>
  findNodeAt(root, undefined, undefined, (_type, node) => test(node as AnyNode)) !== undefined;

export const valuesOf = ({ references }: Variable): AnyNode[] =>
  references.flatMap(({ writeExpr }) => (writeExpr as AnyNode | null) ?? []);

const makesMap = (node: AnyNode): boolean =>
  node.type === 'NewExpression' &&
  node.callee.type === 'Identifier' &&
  /^(Map|Set)$/.test(node.callee.name);

/** `set` or `add` on anything else is as likely a call of a service. */
const changesWith = (method: string, variable: Variable): boolean =>
  LIST_METHOD.test(method) ||
  DATE_METHOD.test(method) ||
  (MAP_METHOD.test(method) && valuesOf(variable).some((value) => has(value, makesMap)));

/** As in `order.paid = true`, `[pair.a, pair.b] = both` and `Object.assign(order, more)`. */
function isTarget(part: AnyNode, [user, outer]: AnyNode[]): boolean {
  switch (user?.type) {
    case 'AssignmentExpression':
    case 'AssignmentPattern':
      return user.left === part;
    case 'UnaryExpression':
      return user.operator === 'delete';
    case 'CallExpression':
      return methodOf(user) === 'assign' && user.arguments[0] === part;
    case 'Property':
      return outer?.type === 'ObjectPattern' && user.value === part;
    default:
      return user?.type === 'UpdateExpression' || user?.type === 'ArrayPattern';
  }
}

function useAt({ node, around }: Place, variable: Variable): Omit<Use, 'onlyWrites'> {
  const path = [node, ...around];
  // What `get` takes from a Map is a part of it.
  const at = around.findIndex((one, i) =>
    one.type === 'MemberExpression'
      ? one.object !== path[i]
      : !(one.type === 'CallExpression' && one.callee === path[i] && methodOf(one) === 'get'),
  );
  const [part, user] = [path[at], around[at]] as [AnyNode, AnyNode];
  const method = user.type === 'CallExpression' && user.callee === part ? keyOf(part) : undefined;
  const named = around.slice(0, method ? at - 1 : at).map(keyOf);
  const unknown = named.findIndex((key) => key === undefined || key === 'get' || key === 'length');
  const keys = (unknown < 0 ? named : named.slice(0, unknown)) as string[];
  const changes = method ? changesWith(method, variable) : isTarget(part, around.slice(at));
  return { node, around, keys, method, change: changes ? user : undefined };
}

export class Variables {
  readonly uses = new Map<Variable, Use[]>();

  constructor(root: AnyNode) {
    const arounds = new Map<unknown, AnyNode[]>();
    fullAncestor(root, (node, _state, path) => {
      if (node.type === 'Identifier') arounds.set(node, path.slice(0, -1).reverse());
    });
    const program = { type: 'Program', body: [root], range: root.range } as never;
    const all = analyze(program, { ecmaVersion: 2024 }).scopes.flatMap((one) => one.variables);
    for (const variable of all.filter(({ identifiers }) => identifiers.length > 0))
      this.uses.set(
        variable,
        variable.references.map((reference) => {
          const node = reference.identifier as AnyNode;
          const use = useAt({ node, around: arounds.get(node) ?? [root] }, variable);
          const change = use.change ?? (reference.isWrite() ? use.around[0] : undefined);
          return { ...use, change, onlyWrites: reference.isWriteOnly() };
        }),
      );
  }

  /** The places that name a function which is declared in the body. */
  callersOf(work: AnyNode): Use[] {
    // esbuild wraps a function in a call that keeps its name.
    const gives = (value: AnyNode): boolean =>
      value === work ||
      (value.type === 'CallExpression' && !methodOf(value) && value.arguments[0] === work);
    return [...this.uses].flatMap(([variable, uses]) =>
      variable.defs.some(({ type, node }) => type === 'FunctionName' && node === work) ||
      valuesOf(variable).some(gives)
        ? uses.filter(({ onlyWrites, node }) => !onlyWrites && !holds(work, node))
        : [],
    );
  }

  /** As in `for (const line of order.lines) line.paid = true`, and the same with `forEach`. */
  changesItems({ node, around, method }: Use): boolean {
    const user = around.find(({ type }) => type !== 'MemberExpression');
    const isEach = (method === 'forEach' || method === 'map') && user?.type === 'CallExpression';
    const each = isEach ? user.arguments[0] : undefined;
    const item =
      user?.type === 'ForOfStatement' && holds(user.right, node)
        ? user.left
        : each && 'params' in each && each.params[0];
    if (!item) return false;
    return [...this.uses].some(
      ([{ identifiers }, uses]) =>
        holds(item, identifiers[0] as AnyNode) &&
        uses.some((use) => use.change && use.around[0]?.type === 'MemberExpression'),
    );
  }
}
