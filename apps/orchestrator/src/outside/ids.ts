import { Id } from '@belay/messages';
import { refOf } from '../core/machine/client/digests.ts';

// The ids that a client gets name their run, so its next request needs no header and no index.

const GENERATED = /^run-([0-9a-f]{32})$/;

/** Short for a run that Belay has named, since OpenAI takes 40 characters in a call's id. */
function packed(runId: string): string {
  const [, hex] = GENERATED.exec(runId) ?? [];
  const [kind, bytes] = hex ? ['B', Buffer.from(hex, 'hex')] : ['N', Buffer.from(runId)];
  return kind + bytes.toString('base64url');
}

function unpacked(text: string): string | undefined {
  const bytes = Buffer.from(text.slice(1), 'base64url');
  const runId = text.startsWith('B') ? `run-${bytes.toString('hex')}` : bytes.toString();
  return Id.safeParse(runId).success && packed(runId) === text ? runId : undefined;
}

export const callIdOf = (prefix: 'call' | 'toolu' | 'fc', runId: string, ref: string): string =>
  `${prefix}_${ref}_${packed(runId)}`;

/** A call that is not Belay's has no run. */
export function readCallId(id: string): { ref: string; runId?: string } {
  const [, ref, run] = /^[a-z]+_([a-z\d]{9})_([BN][\w-]+)$/.exec(id) ?? [];
  const runId = run && unpacked(run);
  return ref && runId ? { ref, runId } : { ref: refOf(id) };
}

export interface ReplyRef {
  runId: string;
  number: number;
}

export const replyIdOf = (
  prefix: 'resp_' | 'msg_' | 'chatcmpl-',
  { runId, number }: ReplyRef,
): string => `${prefix}${number}_${packed(runId)}`;

export function readReplyId(id: string): ReplyRef | undefined {
  const [, number, run] = /^(?:resp|msg)_(\d{1,9})_([BN][\w-]+)$/.exec(id) ?? [];
  const runId = run && unpacked(run);
  return runId ? { runId, number: Number(number) } : undefined;
}
