import type { Bodies, CommandRef, Inbox, Span } from '@belay/messages';
import type { Blob } from '@belay/store';

interface Sender {
  tenant: string;
  traceparent?: string;
}

export interface Incoming<Body> extends Sender {
  /** The same for every copy of a message. */
  id: string;
  body: Body;
}

export type Outgoing = {
  [Name in Exclude<keyof Bodies, 'tasks'>]: Incoming<Bodies[Name]> & {
    topic: Name;
    key: string;
    /** What the body refers to. It is stored before the message leaves. */
    blobs?: Blob[];
  };
}[Exclude<keyof Bodies, 'tasks'>];

/** A message that its handler can never serve. It goes to the dead-letter topic. */
export interface Refusal {
  message: Incoming<unknown>;
  reason: string;
}

/** A command or a reply, keyed so that it reaches the replica that has its machine cached. */
export function commandTo<Name extends Exclude<Inbox, 'traces'>>(
  topic: Name,
  { tenant, traceparent }: Sender,
  body: Bodies[Name],
): Outgoing {
  const { type, id, runId, number = '' } = body as CommandRef & { type: string; number?: number };
  const machine = topic === 'ledger' ? '' : topic === 'runs' ? runId : id;
  const key = `${tenant}/${machine}`;
  return { topic, key, id: `${type}/${id}/${number}`, tenant, traceparent, body } as Outgoing;
}

export function spansTo({ tenant, runId }: Sender & { runId: string }, spans: Span[]): Outgoing {
  const id = spans.map(({ spanId, end }) => (end === null ? `${spanId}+` : spanId)).join();
  return { topic: 'traces', key: `${tenant}/${runId}`, id, tenant, body: { runId, spans } };
}
