// A replay skips a step's function, and a worker runs it later than the call of `flow.step`. So a variable that a
// step shares with its body has another value after a crash. Nothing shows that at run time, so this reads the source.
import type { AnyNode } from 'acorn';
import type { Variable } from 'eslint-scope';
import { parseFunction } from './source.ts';
import {
  has,
  holds,
  isFunction,
  keyOf,
  methodOf,
  type Place,
  type Use,
  valuesOf,
  Variables,
} from './variable-uses.ts';

const FLOW_METHOD = /^(agent|tool|step|ask|event|sleep)$/;
const UNREPEATABLE = /^(Date\.now\(\)|new Date(\(\))?|Math\.random\(\)|([\w.]+\.)?randomUUID\(\))$/;

/** A use, with the function of the step that it runs in, if the variable is declared outside that. */
type Shared = Use & { step?: Place };

const isLoop = ({ type }: AnyNode): boolean => /^(For|While|DoWhile)/.test(type);

const overlap = (one: Use, other: Use): boolean =>
  one.keys.every((key, i) => key === (other.keys[i] ?? key));

const placesAround = ({ node, around }: Place): Place[] =>
  [node, ...around].map((one, i) => ({ node: one, around: around.slice(i) }));

const isWork = ({ node, around: [call] }: Place): boolean =>
  call?.type === 'CallExpression' && methodOf(call) === 'step' && call.arguments[1] === node;

/** The steps that a place runs in, also through the body's own functions. Undefined stands for the body. */
function stepsOf(
  place: Place,
  declared: AnyNode,
  variables: Variables,
  seen = new Set<AnyNode>(),
): (Place | undefined)[] {
  const inside = placesAround(place).filter(({ node }) => !holds(node, declared));
  const isCallee = ({ node }: Place): boolean =>
    isFunction(node) || (seen.size > 0 && node === place.node);
  const step = inside.find((one) => isCallee(one) && isWork(one));
  if (step) return [step];
  const outermost = inside.findLast(({ node }) => isFunction(node))?.node;
  if (outermost && seen.has(outermost)) return [];
  const callers = outermost ? variables.callersOf(outermost) : [];
  if (!outermost || callers.length === 0) return [undefined];
  seen.add(outermost);
  return [...new Set(callers.flatMap((caller) => stepsOf(caller, declared, variables, seen)))];
}

/** Whether several calls of a function may be under way at once. */
function isLane({ node, around }: Place, variables: Variables): boolean {
  const isMapper = ([user]: AnyNode[]): boolean =>
    /^(map|flatMap|forEach|from)$/.test(methodOf(user) ?? '');
  if (!('async' in node && node.async)) return false;
  const isOneOfMany = ({ around: outside }: Use): boolean =>
    isMapper(outside) || outside[1]?.type === 'ArrayExpression' || isMapper(outside.slice(2));
  return isMapper(around) || variables.callersOf(node).some(isOneOfMany);
}

/** Whether another lane may make `change` while this one awaits `step`. */
function mayCross(change: Use, step: Place, scope: AnyNode, variables: Variables): boolean {
  // With a key that is computed, each lane may have a part of its own.
  if (change.method || change.around[change.keys.length] !== change.change) return false;
  return placesAround(step).some(
    (one) => holds(one.node, change.node) && !holds(one.node, scope) && isLane(one, variables),
  );
}

/** A minifier makes such expressions of `if` and `return`. */
const endsWith = (node: AnyNode, last: AnyNode | undefined): boolean =>
  node.type === 'SequenceExpression'
    ? node.expressions.at(-1) === last
    : node.type === 'ConditionalExpression' && node.test !== last;

/** Whether the body may make `change` after it has started `step`, and before it has awaited that. */
function mayComeFirst(change: Use, step: Place, scope: AnyNode): boolean {
  const at = step.around.findIndex(
    (one, i) => i > 0 && !/^(then|catch|finally)$/.test(keyOf(one) ?? methodOf(one) ?? ''),
  );
  const call = step.around[at - 1] as AnyNode;
  const parent = step.around.slice(at).find((one, i) => !endsWith(one, step.around[at + i - 1]));
  // Each turn of such a loop has a variable of its own.
  if (scope.type === 'ForStatement' && !holds(scope.body, change.node)) return false;
  if (parent?.type === 'AwaitExpression' || holds(call, change.node)) return false;
  const within = step.around.filter((one) => one !== scope && holds(scope, one));
  if (parent?.type === 'ReturnStatement' && !within.some(isFunction))
    return within.some(
      (one) => one.type === 'TryStatement' && one.finalizer && holds(one.finalizer, change.node),
    );
  const awaited = within.find(({ type }) => type === 'AwaitExpression');
  if (awaited && !holds(awaited, change.node)) return false;
  // Where a function is called from, its source does not say.
  if (!awaited && within.some((one) => isFunction(one) && !holds(one, change.node))) return false;
  const isAwaitedBefore = (end: number): boolean =>
    has(
      scope,
      (one) =>
        one.type === 'AwaitExpression' &&
        one.start > call.end &&
        one.start < end &&
        !FLOW_METHOD.test(methodOf(one.argument) ?? ''),
    );
  const made = change.change?.type.startsWith('For') ? change.node : (change.change as AnyNode);
  if (change.node.start > call.end) return !isAwaitedBefore(made.end);
  const loop = within.find((one) => isLoop(one) && holds(one, change.node));
  return loop ? !isAwaitedBefore(loop.end) : awaited !== undefined;
}

/** Whether anything reads what a step has changed: the body, another step, or that step when it is taken again. */
function isSeenLater(use: Shared, step: Place, uses: Shared[], scope: AnyNode): boolean {
  if (uses.some((one) => one.step?.node !== step.node && !one.onlyWrites && overlap(one, use)))
    return true;
  // A plain assignment may be a cache, as of a connection.
  const { change } = use;
  if (change?.type === 'AssignmentExpression' && /^(\?\?|\|\|)?=$/.test(change.operator))
    return false;
  return step.around.some((one) => !holds(one, scope) && (isLoop(one) || isFunction(one)));
}

/** A client, such as that of git or of a browser, has methods with the names of a list's. */
const isClient = (variable: Variable, uses: Shared[]): boolean =>
  valuesOf(variable).some(({ type }) => type === 'CallExpression' || type === 'NewExpression') &&
  uses.every(({ step, around, onlyWrites }) => onlyWrites || (step && methodOf(around[1])));

function faultOf(variable: Variable, variables: Variables, source: string): string | undefined {
  const { name } = variable;
  const scope = variable.scope.block as AnyNode;
  const uses = (variables.uses.get(variable) ?? []).flatMap((use): Shared[] =>
    stepsOf(use, variable.identifiers[0] as AnyNode, variables).map((step) => ({ ...use, step })),
  );
  const isChange = (use: Shared): boolean =>
    use.change
      ? !(/^(push|sort|fill)$/.test(use.method ?? '') && isClient(variable, uses))
      : variables.changesItems(use);
  if (uses.some((use) => use.step && isChange(use) && isSeenLater(use, use.step, uses, scope)))
    return `A step changes the body's variable "${name}", which would be lost when another worker takes the run on. Return the value from the step, and change "${name}" outside it.`;

  const changes = uses.filter((use) => use.change && !use.step);
  const isEarly = (change: Use, step: Place): boolean =>
    mayComeFirst(change, step, scope) || mayCross(change, step, scope, variables);
  const isAtRisk = ({ step, ...read }: Shared): boolean =>
    step !== undefined && changes.some((one) => overlap(one, read) && isEarly(one, step));
  if (uses.some(isAtRisk))
    return `A step reads "${name}", which the body may change before the step has run. Await the step first, or give it a copy in a const of its own.`;

  // A step has no arguments in which a replay could see the difference.
  const isUnrepeatable = (value: AnyNode): boolean =>
    !has(value, isFunction) &&
    has(value, ({ start, end }) => UNREPEATABLE.test(source.slice(start, end)));
  const isMadeAnew = ({ change }: Use): boolean =>
    valuesOf(variable).some((value) => holds(change as AnyNode, value) && isUnrepeatable(value));
  if (uses.some(({ step }) => step) && changes.some(isMadeAnew))
    return `A step reads "${name}", which would have another value when another worker takes the run on. Make it with flow.now(), flow.random() or flow.uuid(), or in a step.`;
  return undefined;
}

/** What is wrong with the first variable that a body shares with one of its steps. */
export function sharedVariableIn(source: string): string | undefined {
  const root = parseFunction(source);
  if (!root) return undefined;
  const variables = new Variables(root);
  return [...variables.uses.keys()]
    .map((variable) => faultOf(variable, variables, source))
    .find(Boolean);
}
