import { isModule, readYaml } from '@belay/config';
import {
  AgentDefinition,
  asText,
  closedObject,
  JsonObject,
  PolicyRules,
  type PolicyTest,
  type PolicyTestRequest,
  TenantPolicy,
} from '@belay/messages';
import { definitionIn } from '../agents/choice.ts';
import { requireValid } from '../agents/files.ts';
import { connected } from '../connection.ts';
import { checkSettingsFiles, isSettingsFile } from '../settings/files.ts';
import { counted } from '../terminal/formats.ts';
import { printTable } from '../terminal/table.ts';
import type { Terminal } from '../terminal/terminal.ts';

type Options = Pick<PolicyTestRequest, 'agent' | 'from' | 'to'> & {
  maxRuns?: number;
  limit: number;
};

const Draft = closedObject({
  policy: PolicyRules.optional(),
  limits: AgentDefinition.shape.limits.unwrap().optional(),
  rules: TenantPolicy.shape.rules.unwrap().optional(),
  models: TenantPolicy.shape.models,
}).refine(({ policy, limits, rules }) => policy ?? limits ?? rules, {
  path: ['policy'],
  message: "Give an agent, or its policy or limits, or the tenant's rules.",
});

async function draftIn(file: string, agent?: string): Promise<Partial<PolicyTestRequest>> {
  const settings = checkSettingsFiles([file].filter(isSettingsFile));
  requireValid(settings);
  if (settings[0]?.policy) return { agent, tenantRules: settings[0].policy.rules };
  if (!isModule(file) && !('name' in readYaml(file, JsonObject))) {
    const { policy, limits, rules } = readYaml(file, Draft);
    return { agent, agentRules: policy, limits, tenantRules: rules };
  }
  const { name, policy, limits } = await definitionIn(file, agent);
  return { agent: name, agentRules: policy, limits };
}

const WOULD = {
  allow: 'run at once',
  confirm: 'waited for its user',
  require_approval: 'waited for a person',
  deny: 'been denied',
};
const WAS = {
  allow: 'ran at once',
  confirm: 'asked its user',
  require_approval: 'waited',
  deny: 'denied',
};

function show(terminal: Terminal, found: PolicyTest, limit: number): void {
  const { runs, calls, totals, changes } = found;
  terminal.print(`Tested ${counted(calls, 'call')} of ${counted(runs, 'run')}.`);
  if (totals.length === 0) terminal.print('The draft would have changed none.');
  for (const { tool, was, would, calls } of totals)
    terminal.print(
      `${counted(calls, 'call')} of ${tool} would have ${WOULD[would]} (then: ${WAS[was]}).`,
    );
  if (changes.length > 0) {
    terminal.print();
    printTable(terminal, changes.slice(0, limit), {
      run: ({ runId }) => runId,
      at: ({ at }) => at,
      would: ({ would }) => would,
      rule: ({ rules }) => rules.join('; '),
      call: (change) => `${change.tool} ${asText(change.arguments)}`,
    });
  }
  const fault = changes.find((change) => change.fault)?.fault;
  if (fault) terminal.hint(`A rule could not be evaluated, which denies: ${fault}`);
  if (changes.length > limit) terminal.hint('There are more. Raise --limit.');
  if (found.isPartial) terminal.hint('Older runs were left out. Raise --max-runs, or give --to.');
}

export const test = connected(async ({ belay, terminal }, options: Options, file: string) => {
  const { agent, from, to, maxRuns, limit } = options;
  const draft = await draftIn(file, agent);
  const found = await terminal.during('Replaying past calls', () =>
    belay.testPolicy({ ...draft, from, to, maxRuns }),
  );
  terminal.answer(found, () => show(terminal, found, limit));
});
