import { sharingCrashes } from '../support/crashes.ts';
import { access } from './access.ts';
import { agUi } from './ag-ui.ts';
import { api } from './api.ts';
import { approvals } from './approvals.ts';
import { audit } from './audit.ts';
import { batches, killedBatches } from './batches.ts';
import { budgetLeases } from './budget-leases.ts';
import { budgets, crashedBudgets } from './budgets.ts';
import { chatConfirmations, killedChats } from './chat-confirmations.ts';
import { chatStreams } from './chat-streams.ts';
import { chatThreads } from './chat-threads.ts';
import { client } from './client.ts';
import { contracts } from './contracts.ts';
import { effects } from './effects.ts';
import { endUsers } from './end-users.ts';
import { everyRoute } from './every-route.ts';
import { finding } from './finding.ts';
import { files } from './files.ts';
import { httpTools, killedHttpTools } from './http-tools.ts';
import { killedUserCredentials, userCredentials } from './user-credentials.ts';
import { memory } from './memory.ts';
import { retrieval } from './retrieval.ts';
import { skills } from './skills.ts';
import { killed } from './killed.ts';
import { limits } from './limits.ts';
import { asyncWorkflows, killedWorkflows } from './async-workflows.ts';
import { resumedWorkflows } from './resumed-workflows.ts';
import { killedLaterResults, laterResults } from './later-results.ts';
import { mcpClients } from './mcp-clients.ts';
import { mcp } from './mcp.ts';
import { modelRequests } from './model-requests.ts';
import { models } from './models.ts';
import { outsideApis } from './outside-apis.ts';
import { killedOutside, outsideGate } from './outside-gate.ts';
import { outsideMcp } from './outside-mcp.ts';
import { pauses } from './pauses.ts';
import { people } from './people.ts';
import { pii } from './pii.ts';
import { policy } from './policy.ts';
import { providerModules } from './provider-modules.ts';
import { providers } from './providers.ts';
import { reports } from './reports.ts';
import { resume } from './resume.ts';
import { retries } from './retries.ts';
import { routing } from './routing.ts';
import { schedules, withScheduleTicking } from './schedules.ts';
import { crashStory, story } from './story.ts';
import { streaming } from './streaming.ts';
import { state } from './state.ts';
import { threads } from './threads.ts';
import { tools } from './tools.ts';
import { topics } from './topics.ts';
import { versions } from './versions.ts';
import { crashedWebhooks, webhooks } from './webhooks.ts';
import { strategies } from './strategies.ts';
import { code } from './code.ts';
import { waits } from './waits.ts';
import { compaction } from './compaction.ts';
import { endings } from './endings.ts';
import { teams } from './teams.ts';
import { overload } from './overload.ts';
import { ollama } from './ollama.ts';
import { traces } from './traces.ts';
import { trials } from './trials.ts';
import { forks } from './forks.ts';
import { policyTests } from './policy-tests.ts';
import { workflows } from './workflows.ts';

// Each list runs on the embedded runtime. Its comment says when it runs on Kafka and MongoDB too.

/** These race, so they meet two replicas of each service. */
export const ON_REPLICAS = [api, streaming, budgetLeases, budgets, limits, batches, asyncWorkflows];

/** These race too, and take long. Only `npm run test:full` repeats them on replicas. */
export const SLOW_ON_REPLICAS = [
  routing,
  schedules,
  mcp,
  memory,
  retrieval,
  outsideGate,
  chatStreams,
  chatThreads,
  resumedWorkflows,
];

/** These lean on the store's queries, the bus, or the gaps between processes. */
export const ON_A_PROCESS_EACH = [
  story,
  tools,
  effects,
  topics,
  access,
  approvals,
  audit,
  finding,
  pauses,
  threads,
  teams,
  httpTools,
  endUsers,
  chatConfirmations,
  laterResults,
];

/** These take long, or pure rules or one service decide them, so only `npm run test:full` repeats them on the cluster. */
export const SAME_ON_BOTH = [
  providerModules,
  reports,
  everyRoute,
  people,
  webhooks,
  mcpClients,
  files,
  traces,
  modelRequests,
  overload,
  outsideMcp,
  agUi,
  models,
  providers,
  endings,
  ollama,
  resume,
  contracts,
  pii,
  client,
  state,
  policy,
  versions,
  strategies,
  code,
  waits,
  compaction,
  workflows,
  retries,
  skills,
  userCredentials,
  trials,
  forks,
  policyTests,
  outsideApis,
];

/** For a stack that has `crash()`. */
export const acrossKills = (test) =>
  sharingCrashes(test, (sharing) => {
    for (const cases of [
      crashStory,
      crashedBudgets,
      killed,
      killedHttpTools,
      killedUserCredentials,
      killedOutside,
      killedChats,
      killedBatches,
      killedWorkflows,
      killedLaterResults,
    ])
      cases(sharing);
    crashedWebhooks(withScheduleTicking(sharing));
  });
