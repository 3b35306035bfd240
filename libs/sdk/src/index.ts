export { BelayError } from '@belay/messages';
export type {
  Action,
  Approval,
  Budget,
  BudgetEvent,
  Decision,
  DryRun,
  ModelHealth,
  Page,
  Pause,
  Run,
  RunEvent,
  RunRequest,
  RunSummary,
  Spend,
  Trace,
} from '@belay/messages';
export { type Agent, Belay } from './client.ts';
export { contractStep, type StepOptions } from './contract-step.ts';
export type { Connection } from './transport.ts';
export { type Tool, type ToolContext, ToolError, type ToolOptions, tool } from './tool.ts';
export type { Worker, WorkerOptions } from './worker/worker.ts';
