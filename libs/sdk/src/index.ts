export { BelayError } from '@belay/messages';
export type {
  Action,
  Approval,
  Batch,
  Budget,
  BudgetEvent,
  ChatMessage,
  Collection,
  Decision,
  DryRun,
  Experiment,
  File,
  MakeProvider,
  ModelHealth,
  ModelRequest,
  Page,
  Passage,
  Pause,
  Provider,
  ProviderError,
  Recollection,
  Replay,
  Run,
  RunExport,
  RunRequest,
  RunSummary,
  Schedule,
  ScheduleTick,
  Spend,
  Strategy,
  Thread,
  Trace,
} from '@belay/messages';
export { type Agent, type AgentData, type AgentOptions, defineAgent } from './agent.ts';
export type { BatchOptions, BatchResult } from './batches.ts';
export { Belay, type BelayOptions, type RunOptions, type StartOptions } from './belay.ts';
export type { ChatOptions, ChatUser } from './chat-handler.ts';
export {
  type AgentClass,
  agentClass,
  type ClassAgent,
  type Generative,
} from './classes/class-agent.ts';
export { agentsOf } from './classes/compile.ts';
export type { Instance } from './classes/instance.ts';
export { contractStep, type StepOptions } from './contract-step.ts';
export { file, imageSchema, pdfSchema } from './files.ts';
export { ToolRegistry } from './registry.ts';
export type { CallDecision, Question, ResultOptions } from './runs/await-result.ts';
export { RunFailedError, RunTimeoutError } from './runs/errors.ts';
export type { RunEvent, StreamEvent } from './runs/events.ts';
export type { RunResult, Step, ToolCall } from './runs/report.ts';
export { defineSuite, type ScoredRun, type Scorer, type Suite } from './suite.ts';
export { type Tool, type ToolContext, ToolError, type ToolOptions, tool } from './tool.ts';
export { type ReceivedRequest, type VerifiedRequest, verifyRequest } from './verify-request.ts';
export type { Worker, WorkerOptions } from './worker/worker.ts';
export type { Flow } from './workflows/flow.ts';
export { cel, type Ref } from './workflows/refs.ts';
export type { AsyncFlow, OwnStepOptions } from './workflows/async-flow.ts';
export { StepError } from './workflows/execution.ts';
export {
  type AsyncWorkflowOptions,
  defineWorkflow,
  type WorkflowOptions,
} from './workflows/workflow.ts';
