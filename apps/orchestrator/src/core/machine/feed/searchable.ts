import type { StepEvent } from '../events.ts';

// What a search can find of a run. It travels in the run's listing, so it costs no message and no write.

/** The start of each kind of text, in the order of its events. */
export type Searchable = Record<'input' | 'arguments' | 'results' | 'output', string>;

/** In characters: of one value, and of all of its kind in a run. */
const ROOM: Record<keyof Searchable, [each: number, all: number]> = {
  input: [2000, 2000],
  arguments: [500, 4000],
  results: [1000, 4000],
  output: [2000, 2000],
};

/** Its texts and numbers, without the keys. It looks at no more of a large value than it can keep. */
function startOf(value: unknown, characters: number): string[] {
  const parts: string[] = [];
  let room = characters;
  function add(one: unknown): void {
    room--;
    if (typeof one === 'string' || typeof one === 'number') {
      const part = String(one).slice(0, room);
      parts.push(part);
      room -= part.length;
    } else if (one && typeof one === 'object') {
      for (const inner of Array.isArray(one) ? one : Object.values(one)) {
        if (room <= 0) return;
        add(inner);
      }
    }
  }
  add(value);
  return parts;
}

export function withText(kept: Searchable, kind: keyof Searchable, value: unknown): Searchable {
  const [each, all] = ROOM[kind];
  const room = Math.min(each, all - kept[kind].length);
  if (room <= 0 || value === undefined) return kept;
  // Joining copies them. A slice alone would keep the whole value in memory.
  return { ...kept, [kind]: [kept[kind], ...startOf(value, room)].join(' ') };
}

export const searchableOf = (input: unknown): Searchable =>
  withText({ input: '', arguments: '', results: '', output: '' }, 'input', input);

export function searchableAfter(kept: Searchable, event: StepEvent): Searchable {
  switch (event.type) {
    case 'client.requested': {
      const said = event.added.findLast(({ entry }) => entry.role === 'user')?.entry;
      return withText(kept, 'input', said?.role === 'user' ? said.text : undefined);
    }
    case 'approval.requested':
      return withText(kept, 'arguments', event.arguments);
    case 'tool.requested':
      return withText(kept, 'arguments', event.order.arguments);
    case 'tool.finished': {
      // The journal only names a large result, and has the model's excerpt of it.
      const result = event.error ? event.error.message : event.stored ? event.told : event.result;
      return withText(withText(kept, 'arguments', event.arguments), 'results', result);
    }
    default:
      return kept;
  }
}
