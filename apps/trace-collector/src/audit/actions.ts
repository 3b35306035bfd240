import { toCsv } from '@belay/http';
import { Action, type ActionsQuery, type Page } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { Contents } from './contents.ts';

const COLUMNS = Object.keys(Action.shape).map((key) => ({ key }));
const ROWS_IN_A_PART = 1000;

const hasPart = (names: string[], part?: string): boolean =>
  part === undefined || names.some((name) => name.toLowerCase().includes(part.toLowerCase()));

/** As it was made, or as it was proposed if it never was. */
function isInRange(action: Action, { argument = 'amount', min, max }: ActionsQuery): boolean {
  if (min === undefined && max === undefined) return true;
  const value = argument
    .split('.')
    .reduce(
      (outer, key) => (outer as Record<string, unknown> | null | undefined)?.[key],
      action.arguments ?? action.proposedArguments,
    );
  const amount = typeof value === 'string' && value.trim() ? Number(value) : value;
  return typeof amount === 'number' && amount >= (min ?? -Infinity) && amount <= (max ?? Infinity);
}

const matches = (action: Action, query: ActionsQuery): boolean =>
  (['agent', 'tool', 'outcome'] as const).every(
    (key) => (query[key] ?? action[key]) === action[key],
  ) &&
  hasPart(action.rules, query.rule) &&
  hasPart(action.approvers, query.approver) &&
  isInRange(action, query);

/** A row for each tool call that has ended. */
@Injectable()
export class Actions {
  constructor(private readonly contents: Contents) {}

  async list(tenant: string, query: ActionsQuery): Promise<Page<Action>> {
    const { items, next } = await this.contents.list(
      tenant,
      { ...query, type: 'tool.finished' },
      ({ data }) => matches(data as Action, query),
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
