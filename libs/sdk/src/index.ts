export { BelayError } from '@belay/messages';
export type {
  Approval,
  Budget,
  BudgetEvent,
  Decision,
  ModelHealth,
  Page,
  Run,
  RunEvent,
  RunRequest,
  Spend,
  Trace,
} from '@belay/messages';
export { type Agent, Belay } from './client.ts';
export type { Connection } from './transport.ts';
export { type Tool, type ToolContext, ToolError, type ToolOptions, tool } from './tool.ts';
export type { Worker, WorkerOptions } from './worker/worker.ts';
