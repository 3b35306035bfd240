import type { ToolDefinition } from '@belay/messages';
import type { z } from 'zod';
import { refuse } from '../checks.ts';
import { type Tool, tool, type ToolContext, type ToolOptions } from '../tool.ts';

export type ToolMethodOptions<Input extends z.ZodType<object>> = Omit<
  ToolOptions<Input>,
  'name' | 'run'
> & {
  /** Default: the method's. */
  name?: string;
};

type Method<Input> = (input: Input, context: ToolContext) => unknown;
type Marks = Map<string, Omit<ToolOptions<z.ZodType<object>>, 'run'>>;

const marksByPrototype = new WeakMap<object, Marks>();

/** Makes a provider's method a tool, which `BelayModule` serves. */
export function ToolMethod<Input extends z.ZodType<object>>(
  options: ToolMethodOptions<Input>,
): <Marked extends Method<z.output<Input>>>(
  prototype: object,
  method: string,
  descriptor: TypedPropertyDescriptor<Marked>,
) => void {
  return (prototype, method) => {
    if (typeof prototype === 'function') refuse(method, 'A tool cannot be static. Remove that.');
    const marks: Marks = marksByPrototype.get(prototype) ?? new Map();
    marksByPrototype.set(
      prototype,
      marks.set(method, { ...options, name: options.name ?? method }),
    );
  };
}

function marksOf(holder: object | null): Marks {
  if (!holder) return new Map();
  const inherited = marksOf(Object.getPrototypeOf(holder));
  return new Map([...inherited, ...(marksByPrototype.get(holder) ?? [])]);
}

/** @internal */
export function toolsOn(instance: object): Tool[] {
  return [...marksOf(instance)].map(([method, options]) =>
    tool({ ...options, run: (...args) => Reflect.get(instance, method).apply(instance, args) }),
  );
}

/** The marked methods of these providers, as data for an agent's `tools`. */
export function toolsOf(
  ...providers: (abstract new (...args: never[]) => object)[]
): ToolDefinition[] {
  return providers.flatMap(({ name, prototype }) => {
    const tools = toolsOn(prototype);
    if (tools.length === 0) refuse(name, 'It has no tools. Mark a method with @ToolMethod().');
    return tools.map(({ definition }) => definition);
  });
}
