import { commandTo } from '@belay/bus';
import { Durable, type Order } from '@belay/durable';
import { ownerOfThread } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { FailedRuns } from '../../core/lists/failed-runs.ts';
import { RunIndex } from '../../core/lists/run-index.ts';
import { Runs } from '../../core/runs/runs.ts';
import { Families } from '../../lab/forks/families.ts';
import { StoredInputs } from '../batches/stored-inputs.ts';
import type { Survey } from './erasure-machine.ts';

const ENTRIES_IN_A_READ = 100;

/** Finds what a run has left behind, and erases the orchestrator's share of it. */
@Injectable()
export class RunRemains {
  constructor(
    private readonly durable: Durable,
    private readonly runs: Runs,
    private readonly index: RunIndex,
    private readonly failed: FailedRuns,
    private readonly families: Families,
    private readonly inputs: StoredInputs,
  ) {}

  /** Undefined until the run has ended and has told so, which its entry in the list shows. */
  async survey(key: Key): Promise<(Survey & { children: string[]; user?: string }) | undefined> {
    const run = await this.runs.host.read(key);
    if (!run?.ending) return undefined;
    if (!run.isErased && !(await this.index.hasEnded(key))) {
      const inquiry = { type: 'run.inquire', id: key.id, runId: key.id } as const;
      await this.durable.send([commandTo('runs', key, inquiry)]);
      return undefined;
    }
    const { endedAt, handover, head } = run;
    // Here, since only the run's journal knows where its batch keeps its input.
    const { id: batchId = '', index } = head.batch ?? {};
    if (index !== undefined) await this.inputs.empty({ tenant: key.tenant, id: batchId }, index);
    const threadId = head.thread?.id ?? '';
    const chapter = handover?.blobs.find(({ owner }) => owner === ownerOfThread(threadId))?.hash;
    const turn = handover && {
      threadId,
      number: handover.number,
      chapter,
      earlierChapters: handover.earlier,
    };
    const { children, ...ids } = await this.commandsOf(key);
    return { endedAt, ids, turn, children, user: head.user };
  }

  async erase(orders: Order[]): Promise<void> {
    const entries = orders.map((order) => ({ ...order, ids: [order.runId] }));
    await Promise.all([this.index.erase(entries), this.failed.erase(entries)]);
    await this.families.forget(
      orders.flatMap(({ tenant, runId: id, isFinal }) => (isFinal ? { tenant, id } : [])),
    );
    await Promise.all(
      orders.map(({ tenant, runId: id, turn, isFinal }) =>
        this.runs.erase({ tenant, id }, turn?.threadId, isFinal),
      ),
    );
    await this.durable.store.blobs.remove(
      orders.flatMap(({ tenant, runId, turn }) => [
        { tenant, owner: runId },
        ...[turn?.chapter, ...(turn?.earlierChapters ?? [])].flatMap((hash) =>
          turn && hash ? { tenant, owner: ownerOfThread(turn.threadId), hash } : [],
        ),
      ]),
    );
  }

  private async commandsOf(key: Key): Promise<Record<'models' | 'tools' | 'children', string[]>> {
    const models = new Set<string>();
    const tools = new Set<string>();
    const children = new Set<string>();
    for (let after = 0; ; after += ENTRIES_IN_A_READ) {
      const entries = await this.runs.journal.history(key, after, ENTRIES_IN_A_READ);
      for (const event of entries.flatMap(({ events }) => events)) {
        if (event.type === 'model.requested') models.add(event.id);
        if (event.type === 'tool.requested') tools.add(event.order.commandId);
        if (event.type === 'tool.noticed' && event.notice.kind === 'child')
          children.add(event.notice.runId);
        if (event.type === 'tool.finished' && event.child) children.add(event.child.runId);
        if (event.type === 'context.requested' || event.type === 'contract.delegated')
          tools.add(event.id);
        if (event.type === 'body.resumed' && !event.isAhead) tools.add(event.id);
      }
      if (entries.length < ENTRIES_IN_A_READ)
        return { models: [...models], tools: [...tools], children: [...children] };
    }
  }
}
