import { formatPath } from '@belay/messages';
import { z } from 'zod';
import { refuse } from '../checks.ts';
import type { ToolContext, ToolOptions } from '../tool.ts';
import type { ClassSettings, GenerateOptions } from './class-agent.ts';

// Kept beside an instance and not on it, where it would be taken for state.

export type Mark =
  | { kind: 'tool'; options: Omit<ToolOptions<z.ZodType<object>>, 'name'> }
  | { kind: 'generative'; options: GenerateOptions<z.ZodType, z.ZodType> }
  | { kind: 'context'; text: string | undefined };

/** What an instance has while a worker runs a call on it. */
export interface Binding {
  context: ToolContext;
  generate(method: object, input: unknown): Promise<unknown>;
}

export const marks = new WeakMap<object, Mark>();
export const bindings = new WeakMap<object, Binding>();
export const settingsOf = new WeakMap<object, ClassSettings>();

export function membersOf<Kind extends Mark['kind']>(
  instance: object,
  kind: Kind,
): [name: string, mark: Mark & { kind: Kind }][] {
  return Object.entries(instance).flatMap(([name, member]) => {
    const mark = marks.get(member);
    return mark?.kind === kind ? [[name, mark as Mark & { kind: Kind }]] : [];
  });
}

export const isVisible = (instance: object, name: string): boolean =>
  !settingsOf.get(instance)?.hidden?.includes(name);

export const toolNameOf = (instance: object, member: string): string =>
  `${settingsOf.get(instance)?.name}_${member}`;

export const fieldsOf = (instance: object): [name: string, value: unknown][] =>
  Object.entries(instance).filter(([, value]) => typeof value !== 'function');

/** Throws for what JSON would silently change, such as a Map or a Date. */
function requireJson(value: unknown, path: PropertyKey[]): void {
  if (
    value === null ||
    value === undefined ||
    ['string', 'boolean'].includes(typeof value) ||
    Number.isFinite(value)
  )
    return;
  if (Array.isArray(value)) return value.forEach((item, i) => requireJson(item, [...path, i]));
  if (z.util.isPlainObject(value))
    return Object.entries(value).forEach(([key, item]) => requireJson(item, [...path, key]));
  const message =
    'State is stored as JSON, which cannot hold this. Use plain data, or a #private field, which is not stored.';
  refuse(formatPath(path), message);
}

/** Fields that this class does not know, from another of its versions, are kept. */
export function stateOf(
  instance: object,
  before: Record<string, unknown> = {},
): Record<string, unknown> {
  const fields = fieldsOf(instance).flatMap(([name, value]) => {
    requireJson(value, [name]);
    // Left out, a field would take its initial value again.
    return value === undefined && !Object.hasOwn(before, name) ? [] : [[name, value ?? null]];
  });
  return { ...before, ...Object.fromEntries(fields) };
}

/** State never replaces a method. */
export function withState<Instance extends object>(
  instance: Instance,
  state: Record<string, unknown> = {},
): Instance {
  const fields = Object.entries(state).filter(
    ([name]) => name !== '__proto__' && typeof instance[name as keyof Instance] !== 'function',
  );
  return Object.assign(instance, Object.fromEntries(fields));
}
