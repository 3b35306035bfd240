import { eraseUserOrder, type Incoming } from '@belay/bus';
import { Durable, type Host, RowStorage } from '@belay/durable';
import {
  type Actor,
  BelayError,
  type Erased,
  type ErasureRequest,
  type Page,
  Run,
  type RunErasure,
} from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import type { Requester } from '../../agents/agents.ts';
import { RunIndex } from '../../core/lists/run-index.ts';
import { isErased } from '../../core/machine/state.ts';
import { Runs } from '../../core/runs/runs.ts';
import { Families } from '../../lab/forks/families.ts';
import { resumptionOf } from '../../lab/resumes/resumes.ts';
import {
  type ErasureInput,
  erasureMachine,
  type ErasureRow,
  isWaiting,
} from './erasure-machine.ts';
import { RunRemains } from './run-remains.ts';

const RUNS_IN_A_PAGE = 1000;
/** Each holds a whole journal in memory. */
const SURVEYED_AT_ONCE = 25;

function viewOf(runId: string, row: ErasureRow | undefined): RunErasure {
  if (!row || row.isErased) return { runId, status: 'erased' };
  return { runId, status: isWaiting(row) ? 'waiting' : 'erasing' };
}

/** A row for each run that is to go, until all of it has. */
@Injectable()
export class Erasures {
  private readonly rows: RowStorage<ErasureRow>;
  private readonly host: Host<ErasureRow, ErasureInput, ErasureRow>;

  constructor(
    private readonly durable: Durable,
    private readonly runs: Runs,
    private readonly index: RunIndex,
    private readonly remains: RunRemains,
    private readonly families: Families,
  ) {
    this.rows = new RowStorage(durable.store, erasureMachine);
    this.host = durable.hostRows(erasureMachine, this.rows);
  }

  async request(
    requester: Requester,
    { runId, user, after }: ErasureRequest,
  ): Promise<Page<RunErasure>> {
    const { tenant, actor } = requester;
    if (runId !== undefined) {
      if (isErased(await this.runs.host.read({ tenant, id: runId })))
        return { items: [await this.get({ tenant, id: runId })], next: null };
      const kin = await this.kinOf(tenant, runId);
      return { items: await this.begin(tenant, kin, actor), next: null };
    }
    if (after === undefined) await this.index.catchUp();
    await this.eraseMemories(tenant, String(user));
    // Retention may have left the user no run, whose erasure would ask for this.
    if (after === undefined) await this.durable.send([eraseUserOrder(tenant, String(user))]);
    const statuses = Run.shape.status.options;
    const found = await this.index.search(requester, {
      user,
      statuses,
      after,
      limit: RUNS_IN_A_PAGE,
    });
    const ids = found.items.map(({ id }) => id);
    return { items: await this.begin(tenant, ids, actor, true), next: found.next };
  }

  begin(tenant: string, runIds: string[], by: Actor, isOfUser?: true): Promise<RunErasure[]> {
    return Promise.all(
      runIds.map(async (id) =>
        viewOf(
          id,
          (await this.host.submit({ tenant, id }, { type: 'request', by, isOfUser })).state,
        ),
      ),
    );
  }

  async get(key: Key): Promise<RunErasure> {
    const [row] = await this.rows.get([key]);
    const run = row ? undefined : await this.runs.host.read(key);
    if (row || isErased(run)) return viewOf(key.id, row);
    throw new BelayError('not_found', `Nobody has asked to erase a run "${key.id}".`);
  }

  async survey(keys: (Key & { by: Actor })[]): Promise<void> {
    for (const left = [...keys]; left.length > 0;) {
      const some = left.splice(0, SURVEYED_AT_ONCE).map(async ({ by, ...key }) => {
        const found = await this.remains.survey(key);
        if (!found) return [];
        // First, since only the run's journal knows its children.
        const { children, user, ...survey } = found;
        const [row] = await this.rows.get([key]);
        if (row?.isOfUser && user && survey.endedAt >= row.since)
          await this.eraseMemories(key.tenant, user);
        await this.begin(key.tenant, children, by);
        return [{ ...key, body: { survey, user } }];
      });
      await this.host.consume((await Promise.all(some)).flat(), ({ id, body }) => ({
        id,
        input: { type: 'surveyed', ...body },
      }));
    }
  }

  async onReports(batch: Incoming<Erased>[]): Promise<void> {
    const finished: Key[] = [];
    await this.host.consume(
      batch,
      ({ body }) => ({ id: body.runId, input: body }),
      (row, { tenant, body }) => {
        if (row?.isFinal && row.awaited.length === 0) finished.push({ tenant, id: body.runId });
      },
    );
    await this.rows.remove(finished);
  }

  private eraseMemories(tenant: string, user: string): Promise<void> {
    const body = { type: 'memory.erase', user, before: this.durable.clock.now() } as const;
    return this.durable.send([
      { topic: 'knowledge', key: tenant, id: `memory.erase/${body.before}`, tenant, body },
    ]);
  }

  /** A resumed run holds a copy of the conversation, so all the runs of one line go together, with their forks. */
  private async kinOf(tenant: string, runId: string): Promise<string[]> {
    const kin = new Set<string>();
    for (const sought = [runId]; sought.length > 0;) {
      const id = sought.pop() as string;
      const run = kin.has(id) ? undefined : await this.runs.host.read({ tenant, id });
      if (!run) continue;
      kin.add(id);
      sought.push(
        resumptionOf(id).id,
        ...[run.head.resumedFrom ?? run.head.batch?.follows ?? []].flat(),
      );
      sought.push(...(await this.families.forksOf(run)));
    }
    if (kin.size > 0) return [...kin];
    throw new BelayError('not_found', `There is no run "${runId}". Check its id.`);
  }
}
