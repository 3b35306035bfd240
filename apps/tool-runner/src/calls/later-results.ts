import { badCallToken, type CallToken, writeCallToken } from '@belay/access';
import { BelayError, type LaterResult } from '@belay/messages';
import { digest } from '@belay/store';
import { Injectable } from '@nestjs/common';
import type { ClosedCall, OpenCall } from './state.ts';
import { ToolCalls } from './tool-calls.ts';

const secretOf = (lease: string): string => digest(`token ${lease}`).slice(0, 32);

export const tokenOf = ({ tenant, id, lease = '', firstLease = lease }: OpenCall): string =>
  writeCallToken({ tenant, id, secret: secretOf(firstLease) });

const hasItsOwnResult = ({ settled, outcome, resolvedBy }: ClosedCall): boolean =>
  settled.length > 0 && outcome.kind !== 'unknown' && !resolvedBy?.length;

/** A call's token settles it as its worker would have. */
@Injectable()
export class LaterResults {
  constructor(private readonly calls: ToolCalls) {}

  async give({ tenant, id, secret }: CallToken, outcome: LaterResult): Promise<void> {
    const call = await this.calls.host.read({ tenant, id });
    const first = call && (call.firstLease ?? (call.outcome ? call.settled[0] : call.lease));
    if (!call || (first ? secretOf(first) !== secret : !call.outcome)) throw badCallToken();
    if (call.outcome ? hasItsOwnResult(call) : await this.settles(call, outcome)) return;
    throw new BelayError(
      'conflict',
      'This call has ended without its result. Its run was stopped, or a person has decided.',
    );
  }

  private async settles(
    { tenant, id, lease = '' }: OpenCall,
    outcome: LaterResult,
  ): Promise<boolean> {
    const { items } = await this.calls.settle(tenant, { items: [{ id, lease, ...outcome }] });
    if (items[0]?.held) return true;
    const now = await this.calls.host.read({ tenant, id });
    if (now && !now.outcome && now.lease !== lease)
      throw new BelayError(
        'unavailable',
        'This call has just been handed out again. Send this once more.',
      );
    return false;
  }
}
