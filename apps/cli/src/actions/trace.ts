import type { Trace } from '@belay/messages';
import { connected } from '../connection.ts';
import { between } from '../terminal/formats.ts';
import { printList } from '../terminal/lists.ts';
import { styled } from '../terminal/text.ts';
import { newestRun } from './runs.ts';

type Span = Trace['spans'][number];

/** In the order of the tree. A span whose parent is elsewhere, or still to come, is a root. */
function treeOf(spans: Span[]): (Span & { branch: string })[] {
  const children = new Map<string | null, Span[]>([[null, []]]);
  for (const { spanId } of spans) children.set(spanId, []);
  for (const span of spans.toSorted((a, b) => Date.parse(a.start) - Date.parse(b.start)))
    (children.get(span.parentSpanId) ?? children.get(null))?.push(span);

  const under = (parent: string | null, stem: string): (Span & { branch: string })[] =>
    (children.get(parent) ?? []).flatMap((span, i, { length }) => {
      const [twig, onward] =
        parent === null ? ['', ''] : i < length - 1 ? ['├─ ', '│  '] : ['└─ ', '   '];
      return [{ ...span, branch: stem + twig }, ...under(span.spanId, stem + onward)];
    });
  return under(null, '');
}

export const trace = connected(async ({ belay, terminal }, _options: object, id?: string) => {
  const found = await belay.trace(id ?? (await newestRun(belay)));
  terminal.answer(found, () => {
    const items = treeOf(found.spans);
    const [{ start: origin = '' } = {}] = items;
    printList(terminal, { items, next: null }, 'No span has arrived yet.', {
      span: ({ branch, name }) => branch + name,
      '>start': ({ start }) => `+${between(origin, start)}`,
      '>took': ({ start, end }) => (end ? between(start, end) : styled('yellow', 'open')),
      '>tokens': ({
        attributes: { 'gen_ai.usage.input_tokens': input, 'gen_ai.usage.output_tokens': output },
      }) => (input === undefined ? '' : `${String(input)} in, ${String(output ?? 0)} out`),
      '>cost': ({ attributes }) => {
        const cost = attributes['belay.run.cost_usd'] ?? attributes['belay.cost_usd'];
        return cost === undefined ? '' : `$${String(cost)}`;
      },
      outcome: ({ attributes: { 'error.type': error, 'belay.outcome': outcome } }) =>
        error ? styled('red', String(error)) : String(outcome ?? ''),
    });
  });
});
