import {
  type Budget,
  type BudgetDefinition,
  canonicalJson,
  type PolicyRequest,
  type TenantPolicy,
  toNanos,
  toUsd,
} from '@belay/messages';
import type { Belay } from '@belay/sdk';
import { diffArrays } from 'diff';
import { stringify } from 'yaml';
import { Failure } from '../exit.ts';
import { gather } from '../terminal/lists.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { styled } from '../terminal/text.ts';
import type { SettingsFile } from './files.ts';

/** A budget or the policy, as the server has it and as a file wants it. */
export interface Change {
  /** Its place in the file. */
  path: string;
  file: string;
  change: 'created' | 'updated' | 'unchanged';
  from: object | undefined;
  to: object;
  /** It fails if somebody has changed it since `from` was read. */
  save(): Promise<unknown>;
}

const changeOf = (
  from: object | undefined,
  to: object,
): Pick<Change, 'change' | 'from' | 'to'> => ({
  change: !from ? 'created' : canonicalJson(from) === canonicalJson(to) ? 'unchanged' : 'updated',
  from,
  to,
});

/** "5" and "5.00" are one cap. */
function termsOf({
  usd,
  tokens,
  scope,
  period,
  timeZone,
  thresholds,
}: BudgetDefinition | Budget): object {
  return { usd: usd && toUsd(toNanos(usd)), tokens, scope, period, timeZone, thresholds };
}

function policyChange(
  belay: Belay,
  file: string,
  from: TenantPolicy,
  wanted: PolicyRequest,
): Change {
  const { force, ...to } = wanted;
  async function save(): Promise<unknown> {
    if (canonicalJson(await belay.policy()) === canonicalJson(from))
      return belay.savePolicy(wanted);
    throw new Failure(
      'conflict',
      'Somebody has changed the policy since it was shown. Apply again.',
    );
  }
  return { path: 'policy', file, ...changeOf(from, to), save };
}

/** Also gives the names of the budgets that no file has, which stay as they are. */
export async function changesOf(
  belay: Belay,
  files: SettingsFile[],
): Promise<{ changes: Change[]; others: string[] }> {
  const { items = [] } = files.some(({ budgets }) => budgets)
    ? await gather({ limit: Infinity }, (paging) => belay.budgets(paging))
    : {};
  const saved = new Map(items.map((budget) => [budget.name, budget]));
  const changes: Change[] = [];
  for (const { file, policy, budgets = {} } of files) {
    if (policy) changes.push(policyChange(belay, file, await belay.policy(), policy));
    for (const [name, wanted] of Object.entries(budgets)) {
      const before = saved.get(name);
      saved.delete(name);
      changes.push({
        path: `budgets.${name}`,
        file,
        ...changeOf(before && termsOf(before), termsOf(wanted)),
        save: () => belay.saveBudget(name, { ...wanted, digest: before?.digest }),
      });
    }
  }
  return { changes, others: [...saved.keys()] };
}

/** A line for each setting and each rule, since the order of rules decides. */
function linesOf(settings: object = {}): string[] {
  const inline = (value: unknown): string =>
    stringify(value, { collectionStyle: 'flow', lineWidth: 0, blockQuote: false }).trim();
  return Object.entries(settings).flatMap(([key, value]: [string, unknown]) => {
    if (key === 'rules')
      return ['rules:', ...(value as unknown[]).map((rule) => `  - ${inline(rule)}`)];
    return value === undefined ? [] : `${key}: ${inline(value)}`;
  });
}

export function printChange(terminal: Terminal, { path, file, change, from, to }: Change): void {
  terminal.print(
    styled('bold', path),
    `  ${change === 'created' ? 'new' : change === 'updated' ? 'changed' : change}`,
    styled('dim', `  ${file}`),
  );
  if (change === 'unchanged') return;
  for (const { added, removed, value } of diffArrays(linesOf(from), linesOf(to)))
    for (const line of value)
      terminal.print(
        added ? styled('green', `+ ${line}`) : removed ? styled('red', `- ${line}`) : `  ${line}`,
      );
}
