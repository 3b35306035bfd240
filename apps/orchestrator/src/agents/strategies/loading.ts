import { type Config, ConfigError, loadModule } from '@belay/config';
import { closedObject, Move, parseJson, parseWith, type Strategy } from '@belay/messages';
import { z } from 'zod';
import { Strategies } from './strategies.ts';

const Briefing = closedObject({
  instructions: z.string().optional(),
  writesCode: z.boolean().optional(),
  statesSchema: z.boolean().optional(),
});

/** What it gives must be the same once it has been stored, and what it is given is the run's own. */
function guarded(strategy: Strategy): Strategy {
  function stored<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
    if (given instanceof Promise) {
      given.catch(() => undefined);
      throw new Error('A strategy is pure, and gives no promise. Remove async.');
    }
    return parseWith(schema, parseJson(JSON.stringify(given) ?? 'null'));
  }
  return {
    brief: (agent) => stored(Briefing, strategy.brief?.(structuredClone(agent)) ?? {}),
    next(cue, { agent, labels, recall, ...run }) {
      const copies = structuredClone({ agent, labels });
      const view = { ...run, ...copies, recall: (name: string) => structuredClone(recall(name)) };
      return stored(Move, strategy.next(structuredClone(cue), view));
    },
  };
}

export async function loadStrategies({ strategies }: Config): Promise<Strategies> {
  const loaded: Record<string, Strategy> = {};
  for (const [name, file] of strategies) {
    const strategy = (await loadModule(`strategies.${name}`, file)) as Strategy | null;
    if (typeof strategy?.next !== 'function')
      throw new ConfigError(
        `strategies.${name}: ${file} must export, as its default, an object with next(cue, run).`,
      );
    loaded[name] = guarded(strategy);
  }
  return new Strategies(loaded);
}
