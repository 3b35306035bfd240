import { Durable } from '@belay/durable';
import { BelayError, type BodyRound, type RoundsRequest } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { ToldRounds } from '../code/told-rounds.ts';
import { isClaimedWith } from './state.ts';
import { ToolCalls } from './tool-calls.ts';

/** A page ends with the round that passes this. */
const PAGE_CHARACTERS = 4 * 2 ** 20;

/** For a worker that has yet to hear some of a workflow's rounds. Its lease is what lets it read them. */
@Injectable()
export class BodyRounds {
  private readonly told: ToldRounds;

  constructor(
    durable: Durable,
    private readonly calls: ToolCalls,
  ) {
    this.told = new ToldRounds(durable.store.blobs);
  }

  async read(key: Key, { lease, from }: RoundsRequest): Promise<BodyRound[]> {
    const call = await this.calls.host.read(key);
    if (!isClaimedWith(call, lease) || !call.job.replay)
      throw new BelayError(
        'not_found',
        'No call of a workflow is held under this lease. Claim again.',
      );
    const { previous, recent: rounds, count } = call.job.replay;
    const all = await this.told.assemble(
      key.tenant,
      call.runId,
      { previous, rounds },
      count - from,
    );
    let size = 0;
    const last = all.findIndex((round) => (size += JSON.stringify(round).length) > PAGE_CHARACTERS);
    return last < 0 ? all : all.slice(0, last + 1);
  }
}
