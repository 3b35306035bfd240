import type { Incoming, Refusal } from '@belay/bus';
import { Durable, type Host, positionAt, RowStorage } from '@belay/durable';
import {
  type Approval,
  type ApprovalCommand,
  type ApprovalsQuery,
  ApprovalStatus,
} from '@belay/messages';
import { BelayError, canonicalJson, type Decision, type Page, toPage } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { type ApprovalInput, approvalMachine, type ApprovalRow } from './approval-machine.ts';
import { checkDecision } from './check-decision.ts';

@Injectable()
export class Approvals {
  private readonly rows: RowStorage<ApprovalRow, 'status' | 'run'>;
  private readonly host: Host<ApprovalRow, ApprovalInput, ApprovalRow>;

  constructor(durable: Durable) {
    this.rows = new RowStorage<ApprovalRow, 'status' | 'run'>(durable.store, approvalMachine, {
      indexes: ['status', 'run'],
      listing: ({ id, subject, createdAt, status, runId }) =>
        subject
          ? { position: positionAt(createdAt, id), keys: { status, run: `${runId} ${status}` } }
          : undefined,
    });
    this.host = durable.hostRows(approvalMachine, this.rows);
  }

  onCommands(batch: Incoming<ApprovalCommand>[]): Promise<Refusal[]> {
    return this.host.consume(batch, ({ body, traceparent }) => ({
      id: body.id,
      input: { ...body, traceparent },
    }));
  }

  async list(
    tenant: string,
    { status, runId, after, limit }: ApprovalsQuery,
  ): Promise<Page<Approval>> {
    const statuses = status ? [status] : ApprovalStatus.options;
    const where = runId
      ? { index: 'run' as const, anyOf: statuses.map((one) => `${runId} ${one}`) }
      : { index: 'status' as const, anyOf: statuses };
    const rows = await this.rows.find({ tenant, ...where, after, limit: limit + 1 });
    const { items, next } = toPage(rows, limit, ({ position }) => position);
    return { items: items.map(({ state }) => viewOf(state)), next };
  }

  async get(key: Key): Promise<Approval> {
    return viewOf(await this.host.read(key));
  }

  async decide(key: Key, decision: Decision): Promise<Approval> {
    let row = await this.host.read(key);
    if (row?.status === 'pending') {
      await checkDecision(row, decision);
      row = (await this.host.submit(key, { type: 'decide', decision })).state;
    }
    const approval = viewOf(row);
    if (canonicalJson(approval.decision) === canonicalJson(decision)) return approval;
    const closedAs = approval.decision
      ? `decided (${approval.decision.decision})`
      : approval.status;
    throw new BelayError(
      'conflict',
      `This approval is already ${closedAs}. Reload the run to see what it waits for.`,
    );
  }
}

const isoOf = (time: number | null): string | null =>
  time === null ? null : new Date(time).toISOString();

function viewOf(row: ApprovalRow | undefined): Approval {
  if (!row?.subject) throw new BelayError('not_found', 'There is no such approval. Check its id.');
  const { id, kind, status, runId, decision, subject } = row;
  return {
    id,
    kind,
    status,
    runId,
    agent: subject.agent,
    callId: subject.callId,
    tool: subject.tool,
    arguments: subject.arguments,
    reason: subject.reason,
    decision,
    createdAt: new Date(row.createdAt).toISOString(),
    expiresAt: isoOf(row.expiresAt),
    closedAt: isoOf(row.closedAt),
  };
}
