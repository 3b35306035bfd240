import type { AnyNode, Pattern } from 'acorn';
import { full } from 'acorn-walk';
import { parseFunction } from './source.ts';

// No proxy can see an `if`, so this reads the source of a workflow's function.

const TESTS = ['IfStatement', 'ConditionalExpression', 'WhileStatement', 'DoWhileStatement'];
const COMPARISONS = ['===', '!==', '==', '!='];

function namesIn(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern.name];
    case 'ObjectPattern':
      return pattern.properties.flatMap((one) =>
        one.type === 'Property' ? namesIn(one.value) : [],
      );
    case 'ArrayPattern':
      return pattern.elements.flatMap(namesIn);
    case 'AssignmentPattern':
      return namesIn(pattern.left);
    default:
      return [];
  }
}

function testedBy(node: AnyNode): AnyNode[] {
  if (TESTS.includes(node.type) && 'test' in node && node.test) return [node.test];
  if (node.type === 'SwitchStatement') return [node.discriminant];
  if (node.type === 'LogicalExpression') return [node.left];
  if (node.type === 'UnaryExpression' && node.operator === '!') return [node.argument];
  return node.type === 'BinaryExpression' && COMPARISONS.includes(node.operator)
    ? [node.left, node.right]
    : [];
}

/** The source of the first Ref that JavaScript is asked to test, as far as its names show it. */
export function testedRefIn(source: string): string | undefined {
  const root = parseFunction(source);
  const [flow, input = null] = root && 'params' in root ? root.params : [];
  if (!root || flow?.type !== 'Identifier') return undefined;
  const nodes: AnyNode[] = [];
  full(root, (node) => nodes.push(node));
  nodes.sort((a, b) => a.start - b.start);

  // A name stands for its latest declaration in the source.
  const isRefByName = new Map(namesIn(input).map((name) => [name, true]));
  const isStep = (node: AnyNode): boolean =>
    node.type === 'CallExpression' &&
    node.callee.type === 'MemberExpression' &&
    node.callee.object.type === 'Identifier' &&
    node.callee.object.name === flow.name;
  const isRef = (node: AnyNode): boolean =>
    node.type === 'MemberExpression'
      ? isRef(node.object)
      : node.type === 'Identifier'
        ? isRefByName.get(node.name) === true
        : isStep(node);
  const callbacks = new Set<AnyNode>();
  for (const node of nodes) {
    const declare = (names: string[], value: boolean): void =>
      names.forEach((name) => isRefByName.set(name, value));
    if (node.type === 'CallExpression' && isStep(node))
      node.arguments.forEach((one) => callbacks.add(one));
    if ('params' in node && node !== root)
      declare(node.params.flatMap(namesIn), callbacks.has(node));
    if (node.type === 'VariableDeclarator')
      declare(namesIn(node.id), Boolean(node.init && isRef(node.init)));
    const tested = testedBy(node).find(isRef);
    if (tested) return source.slice(tested.start, tested.end);
  }
  return undefined;
}
