import { ParkedError } from '@belay/bus';
import { addTallies, BelayError, EMPTY_TALLY, type RunRequest } from '@belay/messages';
import { digest, type Key, RecordFault } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { Agents, isAuthor } from '../../agents/agents.ts';
import { FailedRuns } from '../../core/lists/failed-runs.ts';
import { statusInBatch } from '../../core/machine/feed/batch-news.ts';
import { isErased, type RunState } from '../../core/machine/state.ts';
import { Runs } from '../../core/runs/runs.ts';
import { Families, familyOf } from '../../lab/forks/families.ts';
import { effectsOf } from '../../lab/forks/recorded-effects.ts';
import { Resumes, resumptionOf } from '../../lab/resumes/resumes.ts';
import type { Sighting } from './decide-steps.ts';
import type { BatchRow, Item } from './state.ts';
import { StoredInputs } from './stored-inputs.ts';

export const LABELS = { batch: 'belay.batch', index: 'belay.index' };

/** An outage is thrown on, so that the message comes again. A fault parks the message, and holds up no other batch. */
function refusalOf(error: unknown): string {
  if (!(error instanceof BelayError) || error.code === 'unavailable') throw error;
  if (error.code === 'conflict' || error.code === 'not_found') return error.message;
  throw new RecordFault(error.message, { cause: error });
}

/** Starts, retries, cancels and reads the runs of a batch's items. Any replica may do each twice. */
@Injectable()
export class BatchRuns {
  constructor(
    private readonly resumes: Resumes,
    private readonly agents: Agents,
    private readonly runs: Runs,
    private readonly failed: FailedRuns,
    private readonly families: Families,
    private readonly inputs: StoredInputs,
  ) {}

  /** Brings an item's run to where the batch wants it, and says how it is then. */
  look(key: Key, batch: BatchRow, item: Item): Promise<Sighting> {
    return this.follow(key, batch, item).catch((error: unknown) => {
      // A parked run holds up no other. A later check looks at it again.
      if (!(error instanceof ParkedError)) throw error;
      const { runId, status, spent, spentBefore } = item;
      return { runId, status, spent, spentBefore };
    });
  }

  private async follow({ tenant }: Key, batch: BatchRow, item: Item): Promise<Sighting> {
    let run =
      (await this.runs.host.read({ tenant, id: item.runId })) ??
      (await this.start({ tenant, id: item.runId }, batch, item.index));
    let { spentBefore, notRetried, isToRetry } = item;
    // Each try has the id of a resumption, whether the batch or a person has asked for it.
    while (run?.ending?.status === 'failed') {
      const key = { tenant, id: resumptionOf(run.id).id };
      if (isToRetry && !batch.cancelledBy && !(await this.runs.host.read(key)))
        notRetried = await this.retry(run, key, batch, item.index).then(() => undefined, refusalOf);
      const next = await this.runs.host.read(key);
      if (!next || (next.head.batch?.id !== batch.id && !isErased(next))) break;
      spentBefore = addTallies(spentBefore ?? EMPTY_TALLY, run.spent);
      [run, notRetried, isToRetry] = [next, undefined, undefined];
    }
    if (!run || isErased(run)) return this.ofErased(item);
    if (batch.cancelledBy && !run.ending)
      run = await this.runs.cancel({ tenant, actor: batch.cancelledBy }, run.id);
    const spent = addTallies(spentBefore ?? EMPTY_TALLY, run.spent);
    return { runId: run.id, status: statusInBatch(run), spent, spentBefore, notRetried };
  }

  /** Nobody can tell any more how it ended, unless that has been counted. */
  private ofErased({ runId, status, spent, spentBefore, isToRetry }: Item): Sighting {
    const counted = { runId, spent, spentBefore };
    if (isToRetry) return { ...counted, status: 'failed', notRetried: 'Its run was erased.' };
    return {
      ...counted,
      status: status === 'running' || status === 'waiting' ? 'cancelled' : status,
    };
  }

  /** A start that is refused is stored as a failed run, so its input has a result and the others go on. */
  private async start(
    key: Key,
    batch: BatchRow,
    index: number,
    earlier?: RunState,
  ): Promise<RunState | undefined> {
    const { id, fields, by, budget: cap, restores, cancelledBy } = batch;
    const input = await this.inputs.get({ tenant: key.tenant, id }, index);
    if (input === undefined) return undefined;
    const labels = { ...fields.labels, [LABELS.batch]: id, [LABELS.index]: String(index) };
    const isCaller = !isAuthor({ tenant: key.tenant, ...by });
    // A developer may have sent a caller's batch again.
    const request: RunRequest = {
      ...fields,
      input,
      labels,
      held: isCaller ? undefined : fields.held,
    };
    const agent = await this.agents.find(key.tenant, fields.agent);
    const first = await this.runs.firstEvents.of(key, request, agent, {
      by: by.actor,
      isCaller,
    });
    const head = {
      ...first.head,
      digest: digest(`batch ${key.id}`),
      restores,
      batch: { id, cap, index, follows: earlier?.id },
      family: earlier && familyOf(earlier),
    };
    const start = { type: 'start', first: { ...first, head }, cancelledBy } as const;
    // It conflicts if the run has been started and erased since it was looked for.
    return this.runs.host.submit(key, start).then(
      ({ state }) => state,
      (error: unknown) => void refusalOf(error),
    );
  }

  private async retry(run: RunState, key: Key, batch: BatchRow, index: number): Promise<void> {
    const { code } = run.ending?.status === 'failed' ? run.ending.error : {};
    const requester = { tenant: key.tenant, ...(batch.retry?.by ?? batch.by) };
    const terms = {
      isOfMany: true,
      batch: run.head.batch && { ...run.head.batch, cap: batch.budget },
    };
    // A resumption would check the input against the same schema, though the agent may have been mended.
    const obstacle =
      code === 'input_rejected'
        ? 'Its input was rejected.'
        : await this.resumes.one(requester, run.id, terms).then(() => undefined, refusalOf);
    if (obstacle === undefined) return;

    const journal = await this.families.journalOf(run);
    const [own] = journal ? effectsOf(run, journal) : [];
    await this.families.join(run, { id: key.id }, async ({ effects: [ofKin], open }) => {
      const effect = own ?? ofKin;
      if (!effect && open.length === 0) return;
      const danger = effect ? `call ${effect.tool} again` : `do the work of "${open[0]}" again`;
      throw new BelayError(
        'conflict',
        `It cannot be resumed, and a new run could ${danger}. ${obstacle}`,
      );
    });
    if (!(await this.start(key, batch, index, run)))
      throw new BelayError('not_found', 'Its input was erased.');
    await this.failed.strike(run);
  }
}
