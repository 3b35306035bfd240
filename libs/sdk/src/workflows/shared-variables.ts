// A replay skips a step's function, and a worker runs it later than the call of `flow.step`. So a variable that a
// step shares with its body has another value after a crash. Nothing shows that at run time, so this reads the source.
import type { AnyNode } from 'acorn';
import { fullAncestor, simple } from 'acorn-walk';
import { analyze, type Variable } from 'eslint-scope';
import { parseFunction } from './source.ts';

const CHANGING_METHOD = /^(push|pop|shift|unshift|splice|sort|reverse|fill|set|add|delete|clear)$/;

/** One place where a variable is named. */
interface Use {
  node: AnyNode;
  /** The nodes around it, the nearest first. */
  around: AnyNode[];
  /** The function of the step that it is in, if the variable is declared outside that. */
  step?: AnyNode;
  changes: boolean;
  /** It gives the variable a value, and takes none. */
  onlyWrites: boolean;
}

const holds = (outer: AnyNode, inner: AnyNode): boolean =>
  outer.start <= inner.start && inner.end <= outer.end;

const isFunction = ({ type }: AnyNode): boolean => type.includes('Function');
const isLoop = ({ type }: AnyNode): boolean => /^(For|While|DoWhile)/.test(type);

const methodOf = (node: AnyNode | undefined): string | undefined =>
  node?.type === 'CallExpression' &&
  node.callee.type === 'MemberExpression' &&
  node.callee.property.type === 'Identifier'
    ? node.callee.property.name
    : undefined;

function awaits(root: AnyNode): AnyNode[] {
  const found: AnyNode[] = [];
  simple(root, { AwaitExpression: (node) => found.push(node) });
  return found;
}

const isWorkOf = (call: AnyNode | undefined, node: AnyNode): boolean =>
  call?.type === 'CallExpression' && methodOf(call) === 'step' && call.arguments[1] === node;

/** `set` or `add` on anything else is as likely a call of a service. */
function isData({ defs: [definition] }: Variable): boolean {
  const node = definition?.node as AnyNode | undefined;
  const made = node?.type === 'VariableDeclarator' ? node.init : undefined;
  if (made?.type === 'NewExpression')
    return made.callee.type === 'Identifier' && /^(Map|Set|Array)$/.test(made.callee.name);
  return made?.type === 'ArrayExpression' || made?.type === 'ObjectExpression';
}

/** As in `order.paid = true`, `paid.push(id)` and `Object.assign(order, more)`. */
function changesPart(node: AnyNode, around: AnyNode[], variable: Variable): boolean {
  const path = [node, ...around];
  const at = around.findIndex(
    (one, i) => one.type !== 'MemberExpression' || one.object !== path[i],
  );
  const [part, user] = [path[at], around[at]];
  if (user?.type === 'AssignmentExpression') return user.left === part;
  if (user?.type === 'UnaryExpression') return user.operator === 'delete';
  if (user?.type !== 'CallExpression') return user?.type === 'UpdateExpression';
  const method = methodOf(user) ?? '';
  if (user.callee !== part) return method === 'assign' && user.arguments[0] === part;
  return CHANGING_METHOD.test(method) && (method === 'push' || isData(variable));
}

function usesOf(variable: Variable, arounds: Map<unknown, AnyNode[]>): Use[] {
  const declared = variable.identifiers[0] as AnyNode;
  return variable.references.map((reference) => {
    const node = reference.identifier as AnyNode;
    const around = arounds.get(node) ?? [];
    const step = around.find((one, i) => isFunction(one) && isWorkOf(around[i + 1], one));
    return {
      node,
      around,
      step: step && !holds(step, declared) ? step : undefined,
      changes: reference.isWrite() || changesPart(node, around, variable),
      onlyWrites: reference.isWriteOnly(),
    };
  });
}

/** Whether the body may make `change` after it has started the step that `read` is in, and before it has awaited that. */
function mayComeFirst(change: Use, read: Use, variable: Variable): boolean {
  const outside = read.around.slice(read.around.indexOf(read.step as AnyNode) + 1);
  const [call, parent] = outside as [AnyNode, AnyNode];
  const scope = variable.scope.block as AnyNode;
  // Each turn of such a loop has a variable of its own.
  if (scope.type === 'ForStatement' && !holds(scope.body, change.node)) return false;
  const within = outside.filter((one) => one !== scope && holds(scope, one));
  if (parent.type === 'AwaitExpression') return false;
  const awaited = within.find(({ type }) => type === 'AwaitExpression');
  if (awaited && !holds(awaited, change.node)) return false;
  // Where a function is called from, its source does not say.
  if (!awaited && within.some((one) => isFunction(one) && !holds(one, change.node))) return false;
  const statement = outside.find(({ type }) => /Statement|Declaration/.test(type)) as AnyNode;
  const isAwaitedBefore = (end: number): boolean =>
    awaits(scope).some(({ start }) => start > statement.end && start < end);
  if (change.node.start > call.end) return !isAwaitedBefore(change.node.start);
  const loop = within.find((one) => isLoop(one) && holds(one, change.node));
  return loop ? !isAwaitedBefore(loop.end) : awaited !== undefined;
}

/** What is wrong with the first variable that a body shares with one of its steps. */
export function sharedVariableIn(source: string): string | undefined {
  const root = parseFunction(source);
  if (!root) return undefined;
  const arounds = new Map<unknown, AnyNode[]>();
  fullAncestor(root, (node, _state, path) => {
    if (node.type === 'Identifier') arounds.set(node, path.slice(0, -1).reverse());
  });
  const program = { type: 'Program', body: [root], range: root.range } as never;
  for (const variable of analyze(program, { ecmaVersion: 2024 }).scopes.flatMap(
    ({ variables }) => variables,
  )) {
    const uses = variable.identifiers.length > 0 ? usesOf(variable, arounds) : [];
    const { name } = variable;
    const isSeenOutside = ({ step }: Use): boolean =>
      uses.some((other) => other.step !== step && !other.onlyWrites);
    if (uses.some((use) => use.step && use.changes && isSeenOutside(use)))
      return `A step changes the body's variable "${name}", which would be lost when another worker takes the run on. Return the value from the step, and change "${name}" outside it.`;
    const changes = uses.filter((use) => use.changes && !use.step);
    if (uses.some((read) => read.step && changes.some((one) => mayComeFirst(one, read, variable))))
      return `A step reads "${name}", which the body may change before the step has run. Await the step first, or give it a copy in a const of its own.`;
  }
  return undefined;
}
