import { JsonObject } from '../../parsing.ts';
import { FileContent } from '../files.ts';
import { McpMessage, McpQuery } from '../mcp.ts';
import {
  ModelCallsQuery,
  ModelCallSummary,
  ModelRequest,
  ModelRequestQuery,
} from '../model-requests.ts';
import { pageSchema } from '../paging.ts';
import { PolicyTest, PolicyTestRequest } from '../policy-tests.ts';
import {
  Cancelled,
  CancelRequest,
  ListedRun,
  Resumed,
  ResumeRequest,
  RunCounts,
  RunCountsQuery,
  RunsQuery,
} from '../run-lists.ts';
import {
  EventsQuery,
  ResultQuery,
  Run,
  RunEvent,
  RunRequest,
  RunWithEvents,
  WaitQuery,
} from '../runs.ts';
import { Thread } from '../threads.ts';
import { ForkRequest, RunExport, TrialRequest } from '../trials.ts';
import { Answer, OutsideEvent } from '../waits.ts';
import { CURATES, DRIVES_RUNS, ofAgents, READS, READS_RUNS, WRITES_AGENTS } from './roles.ts';
import { routesOf } from './route.ts';

export const RUN_ROUTES = routesOf('orchestrator', {
  'POST /v1/runs': {
    id: 'startRun',
    summary: 'Start a run',
    ...DRIVES_RUNS,
    query: WaitQuery,
    body: RunRequest,
    answer: Run,
    creates: true,
    headers: ['traceparent'],
    example: { agent: 'support', input: 'Where is my parcel?' },
  },
  'GET /v1/runs': {
    id: 'listRuns',
    summary: 'List runs',
    ...READS_RUNS,
    query: RunsQuery,
    answer: pageSchema(ListedRun),
  },
  'GET /v1/run-counts': {
    id: 'countRuns',
    summary: 'Count runs by status, and failures by cause',
    ...READS,
    query: RunCountsQuery,
    answer: RunCounts,
  },
  'POST /v1/trials': {
    id: 'startTrial',
    summary: 'Start a run whose tools are stubbed',
    ...WRITES_AGENTS,
    query: WaitQuery,
    body: TrialRequest,
    answer: Run,
    creates: true,
    headers: ['traceparent'],
    example: {
      agent: 'support',
      input: 'Refund A-1.',
      stubs: [{ tool: 'refund', result: 'paid' }],
    },
  },
  'POST /v1/runs/:id/fork': {
    id: 'forkRun',
    summary: 'Go on from a step of a run',
    ...WRITES_AGENTS,
    query: WaitQuery,
    body: ForkRequest,
    answer: Run,
    creates: true,
    headers: ['traceparent'],
    example: { instructions: 'Answer in French.' },
  },
  'GET /v1/runs/:id/export': {
    id: 'exportRun',
    summary: 'Export a run for a replay',
    ...WRITES_AGENTS,
    answer: RunExport,
  },
  'GET /v1/runs/:id/model-calls': {
    id: 'listModelCalls',
    summary: "List a run's model calls",
    ...WRITES_AGENTS,
    query: ModelCallsQuery,
    answer: pageSchema(ModelCallSummary),
  },
  'GET /v1/runs/:id/model-request': {
    id: 'getModelRequest',
    summary: 'Read the prompt of a model call',
    ...WRITES_AGENTS,
    query: ModelRequestQuery,
    answer: ModelRequest,
  },
  'POST /v1/policy/test': {
    id: 'testPolicy',
    summary: 'Put past tool calls to a draft policy and limits',
    ...CURATES,
    body: PolicyTestRequest,
    answer: PolicyTest,
    example: {
      tenantRules: [{ tool: 'refund', when: 'args.amount > 200', action: 'require_approval' }],
    },
  },
  'GET /v1/runs/:id': {
    id: 'getRun',
    summary: 'Read a run, or wait for its end',
    ...READS_RUNS,
    query: WaitQuery,
    answer: Run,
  },
  'GET /v1/runs/:id/events': {
    id: 'listRunEvents',
    summary: "List a run's events, or follow them live",
    ...READS_RUNS,
    query: EventsQuery,
    answer: pageSchema(RunEvent),
    headers: ['Last-Event-ID'],
    also: 'text/event-stream',
  },
  'GET /v1/runs/:id/result': {
    id: 'getRunResult',
    summary: 'Read a run with its events, once it ends or waits',
    ...READS_RUNS,
    query: ResultQuery,
    answer: RunWithEvents,
  },
  'GET /v1/runs/:id/trajectory': {
    id: 'getTrajectory',
    summary: "Read a run's conversation as ATIF",
    ...READS_RUNS,
    answer: JsonObject.describe('An ATIF trajectory.'),
  },
  'POST /v1/runs/:id/events': {
    id: 'sendEvent',
    summary: 'Send a run an outside event',
    ...DRIVES_RUNS,
    body: OutsideEvent,
    answer: Run,
  },
  'POST /v1/runs/:id/answers': {
    id: 'answerQuestion',
    summary: "Answer a run's question",
    ...ofAgents('developer', 'caller', 'approver'),
    body: Answer,
    answer: Run,
  },
  'POST /v1/runs/:id/cancel': {
    id: 'cancelRun',
    summary: 'Cancel a run',
    ...DRIVES_RUNS,
    query: WaitQuery,
    answer: Run,
  },
  'POST /v1/runs/:id/resume': {
    id: 'resumeRun',
    summary: 'Resume a failed run',
    ...DRIVES_RUNS,
    query: WaitQuery,
    answer: Run,
    creates: true,
    headers: ['traceparent'],
  },
  'POST /v1/mcp': {
    id: 'speakMcp',
    summary: 'Serve the agents as MCP tools',
    ...DRIVES_RUNS,
    query: McpQuery,
    body: McpMessage,
    answer: McpMessage,
    also: 'text/event-stream',
  },
  'GET /v1/files/:id': {
    id: 'getFile',
    summary: 'Read an image or a PDF of a run',
    ...ofAgents('developer', 'approver', 'viewer', 'caller', 'worker'),
    answer: FileContent,
  },
  'GET /v1/threads/:id': {
    id: 'getThread',
    summary: 'Read a thread',
    ...READS_RUNS,
    answer: Thread,
  },
  'POST /v1/runs/cancel': {
    id: 'cancelRuns',
    summary: 'Cancel the open runs that match',
    ...WRITES_AGENTS,
    body: CancelRequest,
    answer: Cancelled,
    example: { agent: 'support' },
  },
  'POST /v1/runs/resume': {
    id: 'resumeRuns',
    summary: 'Resume the failed runs that match',
    ...WRITES_AGENTS,
    body: ResumeRequest,
    answer: Resumed,
    example: { agent: 'support' },
  },
});
