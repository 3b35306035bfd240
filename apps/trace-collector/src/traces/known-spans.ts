import type { Span, SpanContent } from '@belay/messages';
import { ATTRIBUTE } from '@belay/telemetry';

interface Parts {
  spans: Span[];
  contents?: SpanContent[];
}

/** An open span that names a child leads to that child's trace, so it counts for each child. */
function namesOf({ spanId, end, attributes }: Span): [own: string, ...covered: string[]] {
  const open = `${spanId} open ${attributes[ATTRIBUTE.child] ?? ''}`;
  return end === null ? [open] : [spanId, open];
}

/** Tells what a run's trace still lacks. It holds names only. */
export class KnownSpans {
  private readonly names = new Set<string>();

  /** Gives what was not known before. */
  add({ spans, contents = [] }: Parts): Required<Parts> {
    return {
      spans: spans.filter((span) => this.isNew(namesOf(span))),
      contents: contents.filter(({ spanId, attributes }) =>
        Object.entries(attributes)
          .map(([name, value]) => value !== undefined && this.isNew([`${spanId} ${name}`]))
          .includes(true),
      ),
    };
  }

  private isNew(names: [string, ...string[]]): boolean {
    const isNew = !this.names.has(names[0]);
    for (const name of names) this.names.add(name);
    return isNew;
  }
}
