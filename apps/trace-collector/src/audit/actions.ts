import { toCsv } from '@belay/http';
import { Action, type ActionsQuery, type Page } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { Contents } from './contents.ts';

const COLUMNS = Object.keys(Action.shape).map((key) => ({ key }));
const ROWS_IN_A_PART = 1000;

/** A row for each tool call that has ended. */
@Injectable()
export class Actions {
  constructor(private readonly contents: Contents) {}

  async list(tenant: string, { agent, tool, ...query }: ActionsQuery): Promise<Page<Action>> {
    const { items, next } = await this.contents.list(
      tenant,
      { ...query, type: 'tool.finished' },
      ({ data }) => (agent ?? data.agent) === data.agent && (tool ?? data.tool) === data.tool,
    );
    return { items: items.map(({ at, runId, data }) => ({ at, runId, ...data }) as Action), next };
  }

  /** All pages. */
  async *asCsv(tenant: string, query: ActionsQuery): AsyncGenerator<string> {
    let after: string | undefined;
    do {
      const { items, next } = await this.list(tenant, { ...query, after, limit: ROWS_IN_A_PART });
      const rows = items.map((action) => ({
        ...action,
        rules: action.rules.join('; '),
        approvers: action.approvers.join('; '),
      }));
      yield toCsv(COLUMNS, rows, { isFirstPart: after === undefined });
      after = next ?? undefined;
    } while (after);
  }
}
