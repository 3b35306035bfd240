import { indexesIn, rangesOf } from '@belay/messages';
import type {
  Client,
  ClientMessage,
  ClientRequest,
  ClientRequested,
  Echo,
} from './client-state.ts';

// Finds a request's messages in the transcript, and adds those that are new.

interface Placed {
  index: number;
  mark?: ClientMessage['mark'];
}

/** A reply's results go in the model's order, with the run's own for each call that its client does not answer. */
function resultsOf({ range: [, end], refs }: Echo, given: Map<string, Placed>): Placed[] {
  const ofCalls = refs.map((ref, i) => given.get(ref) ?? { index: end + i });
  return [...ofCalls, ...[...given].flatMap(([ref, one]) => (refs.includes(ref) ? [] : one))];
}

export function placed(
  { known, replies }: Client,
  length: number,
  request: Pick<ClientRequest, 'head' | 'after' | 'history'>,
): Pick<ClientRequested, 'added' | 'head' | 'history' | 'marks'> {
  const added: ClientRequested['added'] = [];
  const fresh = new Map<string, number>();
  function find({ digest, entry }: ClientMessage): number | Echo {
    const found = known.get(digest) ?? fresh.get(digest);
    if (found !== undefined) return found;
    fresh.set(digest, length + added.length);
    return length + added.push({ digest, entry }) - 1;
  }

  const head: Placed[] = request.head.map((one) => ({
    index: find(one) as number,
    mark: one.mark,
  }));
  // The run's own instructions and contract.
  head.push({ index: 0 });
  const earlier = request.after === undefined ? undefined : replies[request.after];
  const history: Placed[] = indexesIn(earlier?.history ?? []).map((index) => ({ index }));
  let open: Echo | undefined;
  const results = new Map<string, Placed>();
  function close(): void {
    if (open) history.push(...resultsOf(open, results));
    open = void results.clear();
  }
  function add(found: number | Echo, mark?: ClientMessage['mark']): void {
    close();
    if (typeof found === 'number') return void history.push({ index: found, mark });
    for (const index of indexesIn([found.range]))
      history.push({ index, mark: index === found.range[1] - 1 ? mark : undefined });
    open = found;
  }

  if (earlier) add(earlier.echo);
  for (const message of request.history) {
    const { entry, mark } = message;
    if (open && entry.role === 'tool')
      results.set(entry.ref, { index: find(message) as number, mark });
    else add(find(message), mark);
  }
  close();
  const marks = [...head, ...history].flatMap(({ mark }, place) => (mark ? [[place, mark]] : []));
  return {
    added,
    head: rangesOf(head.map(({ index }) => index)),
    history: rangesOf(history.map(({ index }) => index)),
    marks: marks.length > 0 ? Object.fromEntries(marks) : undefined,
  };
}
