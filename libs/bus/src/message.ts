import type {
  AuditRecord,
  Bodies,
  CommandRef,
  EraseOrder,
  Inbox,
  Notice,
  Span,
} from '@belay/messages';
import { type Blob, digest } from '@belay/store';

interface Sender {
  tenant: string;
  traceparent?: string;
}

export interface Incoming<Body> extends Sender {
  /** The same for every copy of a message. */
  id: string;
  body: Body;
  /** Its handler may answer `isDeferred` for it. Otherwise nobody else waits, and it may take its time. */
  mayDefer?: boolean;
  deferredAt?: number;
}

export type Outgoing = {
  [Name in Exclude<keyof Bodies, 'tasks'>]: Incoming<Bodies[Name]> & {
    topic: Name;
    key: string;
    /** What the body refers to. It is stored before the message leaves. */
    blobs?: Blob[];
    /** Of what a journal publishes: nobody waits for it, so it may go with that of the next entries. */
    mayWait?: boolean;
    /** The id of an earlier message with its key. While that one waits in a lane, this one is dropped. */
    yieldsTo?: string;
    /** The characters of blobs that its handler reads, for which it counts as a large message. */
    loads?: number;
    /** Nothing would send it again, so it does not pass through a bus that can lose data. */
    viaStore?: boolean;
  };
}[Exclude<keyof Bodies, 'tasks'>];

/** A message that its handler can never serve. It goes to the dead-letter topic. */
export interface Refusal {
  message: Incoming<unknown>;
  reason: string;
  /** It goes to its tenant's lane instead, and comes again from there. */
  isDeferred?: boolean;
}

/** A handler throws it for the messages whose records are parked. */
export class HeldUp extends Error {
  constructor(readonly messages: Incoming<unknown>[]) {
    super('Their records are parked.');
  }
}

/** A command or a reply, keyed so that it reaches the replica that has its machine cached. */
export function commandTo<
  Name extends Exclude<Inbox, 'traces' | 'listings' | 'notices' | 'audit' | 'erasures' | 'batches'>,
>(topic: Name, { tenant, traceparent }: Sender, body: Exclude<Bodies[Name], EraseOrder>): Outgoing {
  const { type, id, runId, number = '' } = body as CommandRef & { type: string; number?: number };
  const ofOthers = (body as { threadId?: string }).threadId ?? id;
  const machine =
    topic === 'ledger' ? '' : topic === 'runs' || topic === 'models' ? runId : ofOthers;
  const key = `${tenant}/${machine}`;
  return { topic, key, id: `${type}/${id}/${number}`, tenant, traceparent, body } as Outgoing;
}

export function spansTo({ tenant, runId }: Sender & { runId: string }, spans: Span[]): Outgoing {
  const id = spans.map(({ spanId, end }) => (end === null ? `${spanId}+` : spanId)).join();
  return {
    topic: 'traces',
    key: `${tenant}/${runId}`,
    id,
    tenant,
    body: { runId, spans },
    viaStore: true,
  };
}

export function eraseUserOrder(tenant: string, user: string, runId?: string): Outgoing {
  const body = { type: 'user.erase', user, runId } as const;
  return { topic: 'ledger', key: `${tenant}/`, id: `user.erase/${runId ?? ''}`, tenant, body };
}

export function erasedReply(
  tenant: string,
  { runId, part, isFinal }: Pick<EraseOrder, 'runId' | 'part' | 'isFinal'>,
): Outgoing {
  const body = { type: 'erased', runId, part, isFinal } as const;
  const id = `erased/${runId}/${part}/${isFinal}`;
  return { topic: 'erasures', key: `${tenant}/${runId}`, id, tenant, body };
}

type Untimed<Body> = Omit<Body, 'id' | 'at'> & { at: number };

/** `source` tells it from every other of its type in the tenant, and is the same for a repeat. */
function identified<Body extends { type: string; at: number }>(
  tenant: string,
  source: string | number,
  body: Body,
): Omit<Body, 'at'> & { id: string; at: string } {
  const id = digest(`${tenant} ${body.type} ${source}`).slice(0, 32);
  return { id, ...body, at: new Date(body.at).toISOString() };
}

export function auditOf(
  tenant: string,
  source: string | number,
  record: Untimed<AuditRecord>,
): Outgoing {
  const body = identified(tenant, source, record);
  return { topic: 'audit', key: tenant, id: `audit/${body.id}`, tenant, body, viaStore: true };
}

export function noticeOf(tenant: string, source: string, notice: Untimed<Notice>): Outgoing {
  const body = identified(tenant, source, notice);
  return { topic: 'notices', key: body.id, id: `notice/${body.id}`, tenant, body };
}
