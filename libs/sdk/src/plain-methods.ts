/** The methods of `Belay` that only send their arguments. Their types come from their routes. */
export const PLAIN_METHODS = {
  me: 'GET /v1/me',

  /** By name. */
  agents: 'GET /v1/agents',
  /** The live version, unless one is named. */
  agent: 'GET /v1/agents/:name',
  versions: 'GET /v1/agents/:name/versions',
  diff: 'GET /v1/agents/:name/diff',
  /** Each has a `counter`, which `limitCount` reads. */
  limits: 'GET /v1/agents/:name/limits',
  limitCount: 'GET /v1/limit-counts',
  rollout: 'GET /v1/agents/:name/rollout',
  rollOut: 'PUT /v1/agents/:name/rollout',

  get: 'GET /v1/runs/:id',
  /** The run ends once its open calls are withdrawn, which may be after this resolves. */
  cancel: 'POST /v1/runs/:id/cancel',
  /** Gives the one new run that goes on where a failed one stopped. */
  resume: 'POST /v1/runs/:id/resume',
  resumption: 'GET /v1/runs/:id/resumption',
  /** What `replay` of `belay/testing` takes. It holds the run's content, unmasked. */
  exportRun: 'GET /v1/runs/:id/export',
  modelCalls: 'GET /v1/runs/:id/model-calls',
  /** The prompt of one of the run's model calls, by default the last. */
  modelRequest: 'GET /v1/runs/:id/model-request',
  /** That prompt as its provider gets it, under today's belay.yaml. It calls no model. */
  requestBody: 'POST /v1/models/request-body',
  runCounts: 'GET /v1/run-counts',
  thread: 'GET /v1/threads/:id',
  /** The latest first. */
  threads: 'GET /v1/threads',
  /** The same messages again add nothing. */
  importMessages: 'POST /v1/threads/:id/messages',
  /** For one end user's browser. */
  createUserToken: 'POST /v1/user-tokens',

  batch: 'GET /v1/batches/:id',
  /** Newest first. */
  batches: 'GET /v1/batches',
  /** Tries its failed inputs again, and repeats no effect. A `budget` raises its cap. */
  retryBatch: 'POST /v1/batches/:id/retry',
  /** Its open runs end once their calls are withdrawn, which may be after this resolves. */
  cancelBatch: 'POST /v1/batches/:id/cancel',
  /** Cancels it, and erases it with its runs. */
  eraseBatch: 'DELETE /v1/batches/:id',

  approvals: 'GET /v1/approvals',
  approvalCounts: 'GET /v1/approval-counts',
  decide: 'POST /v1/approvals/:id/decision',
  webhookDeliveries: 'GET /v1/webhook-deliveries',
  retryWebhookDelivery: 'POST /v1/webhook-deliveries/:id/retry',

  spend: 'GET /v1/spend',
  /** With the `digest` of the budget as it was read, it throws `conflict` if that has changed since. */
  saveBudget: 'PUT /v1/budgets/:name',
  budget: 'GET /v1/budgets/:name',
  budgets: 'GET /v1/budgets',
  /** Of a budget for each user, the fullest first. */
  budgetUsers: 'GET /v1/budgets/:name/users',
  budgetEvents: 'GET /v1/budgets/:name/events',
  deleteBudget: 'DELETE /v1/budgets/:name',

  /** Makes it, or replaces its definition. The agent must have been saved. */
  saveSchedule: 'PUT /v1/schedules/:name',
  schedule: 'GET /v1/schedules/:name',
  /** By name. */
  schedules: 'GET /v1/schedules',
  pauseSchedule: 'POST /v1/schedules/:name/pause',
  resumeSchedule: 'POST /v1/schedules/:name/resume',
  /** Its open runs go on. */
  deleteSchedule: 'DELETE /v1/schedules/:name',

  policy: 'GET /v1/policy',
  savePolicy: 'PUT /v1/policy',
  dryRun: 'POST /v1/policy/dry-run',
  /** Which past calls a draft would have treated differently. */
  testPolicy: 'POST /v1/policy/test',
  /** Resolves once it holds in every process. */
  pause: 'POST /v1/pauses',
  pauses: 'GET /v1/pauses',
  lift: 'DELETE /v1/pauses/:id',

  keys: 'GET /v1/keys',
  revokeKey: 'DELETE /v1/keys/:id',

  /** By tool: who serves it, and how many of its calls wait. */
  servedTools: 'GET /v1/workers',
  models: 'GET /v1/models',
  mcpServers: 'GET /v1/mcp-servers',
  acceptMcpTool: 'POST /v1/mcp-servers/:name/accept',

  /** Begins to erase a run, or a page of a user's runs. Each goes once it has ended. */
  erase: 'POST /v1/erasures',
  erasure: 'GET /v1/erasures/:id',
  retention: 'GET /v1/retention',
  saveRetention: 'PUT /v1/retention',

  audit: 'GET /v1/audit',
  actions: 'GET /v1/audit/actions',
  auditKey: 'GET /v1/audit/key',

  /** For the admin key. Newest first. */
  deadLetters: 'GET /v1/dead-letters',
  deadLetter: 'GET /v1/dead-letters/:id',
  replayDeadLetter: 'POST /v1/dead-letters/:id/replay',
  deleteDeadLetter: 'DELETE /v1/dead-letters/:id',
  /** For the admin key. */
  parked: 'GET /v1/parked',
  retryParked: 'POST /v1/parked/:id/retry',
  /** For the admin key. It resolves at once, and `republishing` tells how far it is. */
  republish: 'POST /v1/republishing',
  republishing: 'GET /v1/republishing',
} as const;
