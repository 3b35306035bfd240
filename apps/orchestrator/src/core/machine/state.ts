import type {
  Actor,
  Amount,
  Aside,
  Attachment,
  BatchTerms,
  BodyEnding,
  BodyRound,
  Bond,
  Cap,
  Charge,
  CodeRounds,
  Cue,
  Cut,
  Effect,
  Held,
  History,
  HoldClose,
  ImportedMessage,
  Memory,
  Price,
  Processor,
  Progress,
  RunError,
  Show,
  Source as Found,
  Tally,
  ToolNotice,
  ToolOutcome,
  TrialTerms,
  WhenBusy,
} from '@belay/messages';
import type { KnownValues } from '@belay/pii';
import type { Blob } from '@belay/store';
import type { SpanPlace } from '@belay/telemetry';
import type { Map as PersistentMap } from 'immutable';
import type { KeptCounts } from '../../agents/limits/counts.ts';
import type { Pinned } from '../../agents/tools/pinned.ts';
import type { Searchable } from './feed/searchable.ts';
import type { Client, Legacy } from './client/client-state.ts';
import type { Told } from './code/rounds.ts';
import type { Transcript } from './model/transcript.ts';
import type { Absence, Rewind } from './thread/turns.ts';
import type { LoadedMemory } from './thread/thread-vault.ts';
import type { Asking, CallResult, CallVerdict, Order, Source } from './tools/verdicts.ts';

/** Whether what a model says may yet be thrown away. */
export const isProvisional = ({ output, strategy }: Pinned): boolean =>
  output !== undefined || (strategy !== 'react' && strategy !== 'predict');

/** What an end user sees of its runs. */
export const sightOf = (definition: Pinned): Show & { isProvisional: boolean } => ({
  ...definition.show,
  isProvisional: isProvisional(definition),
});

/** What never changes about a run. */
export interface RunHead {
  /** Of the request, to tell a repeat from another run under the same id. */
  digest: string;
  agent: string;
  agentVersion: number | null;
  user?: string;
  labels: Record<string, string>;
  /** The names of who started or resumed it, and of the user that it runs for. */
  starters: string[];
  /** The key that its personal data is hashed with. */
  salt: string;
  span: SpanPlace;
  /** Where in the agent's models its chain starts. */
  firstModel: number;
  keptCounts?: KeptCounts;
  /** The size from which its transcript is sealed into blobs. */
  segmentBytes?: number;
  resumedFrom?: string;
  /** `seq` is the first event that it did not keep. It reads that run's thread, and never joins it. */
  fork?: { runId: string; seq: number; threadId?: string };
  /** The run that its line of forks and resumptions began with. */
  family?: string;
  trial?: TrialTerms;
  /** A child has no `index`. `follows` is the failed run that it starts again from the beginning. */
  batch?: BatchTerms & { index?: number; follows?: string };
  /** What the program that started its team holds. */
  held?: Held;
  capturesContent?: true;
  thread?: {
    id: string;
    whenBusy: WhenBusy;
    /** An end user has started it, or a chat's protocol. Such runs let each other pass. */
    isChat?: true;
    /** The browser's name for its message, and a digest of that. */
    messageId?: string;
    said?: string;
    isImport?: true;
  };
  /** The cap and the turns that its caller asked for. */
  budget?: Cap;
  maxTurns?: number;
  /** How often the store had been restored when it, or the run that it resumes, began. */
  restores?: number;
  /** Of a child. `masks` is whether its parent hides personal data. */
  parent?: { commandId: string; bonds: Bond[]; maxDepth: number; masks: boolean };
}

export type Ending =
  /** `shown` is the output as its caller reads it, if that differs. */
  | { status: 'completed'; output: unknown; shown?: unknown; truncated?: true }
  | { status: 'failed'; error: RunError }
  | { status: 'cancelled'; by: Actor };

export interface CallHead {
  id: string;
  /** Its name in the transcript. */
  ref: string;
  tool: string;
  /** Its strategy's name for it, or the number of a body's step. A model's call has none. */
  key?: string;
  isOfCode?: boolean;
  /** How many equal calls its code has made before it. */
  nth?: number;
  /** The run's active time when its strategy or its code made it. */
  activeAt?: number;
  /** Its strategy or its body no longer wants it, unless it has been handed out. */
  isCalledOff?: boolean;
}

export const isFromModel = ({ key, isOfCode }: Pick<CallHead, 'key' | 'isOfCode'>): boolean =>
  key === undefined && !isOfCode;

export const isCalledOff = (run: ActiveRun, call: CallHead): boolean =>
  Boolean(run.stopping ?? call.isCalledOff);

/** What has happened to a call so far, for its row in the audit trail. */
export interface Trail {
  proposed: unknown;
  rules: string[];
  approvers: string[];
  approvals: number;
  isModified: boolean;
}

export interface Awaited {
  kind: 'question' | 'sleep' | 'event';
  question?: string;
  schema?: Record<string, unknown>;
  name?: string;
  since: number;
  until?: number;
}

export type Call = CallHead & { trail: Trail } &
  /** `unjudged` are the arguments of one that no model made, or that waits `behind` another. */
  (
    | { phase: 'proposed'; unjudged?: string; behind?: string }
    | { phase: 'wait'; awaited: Awaited; digest?: string }
    | { phase: 'code' }
    /** It has ended, and its code has yet to be told. */
    | { phase: 'told'; outcome: CallResult }
    /** With `until` it is a confirmation, which the run itself waits for. */
    | ({ phase: 'approval'; until?: number } & Asking)
    | ({
        phase: 'tool';
        notices: number;
        notice?: ToolNotice;
        since?: number;
        isCounted?: true;
        isReleased?: true;
      } & Order)
    | {
        phase: 'done';
        text: string;
        isError: boolean;
        isExcerpt?: true;
        files?: Attachment[];
        activeMs: number;
        returned?: { value: unknown };
      }
  );

/** What the run waits for. It is `between` steps only in the middle of a decision. */
export type Step =
  | { at: 'between' }
  /** It waits for its turn. A resumed run then takes up `next`. */
  | { at: 'thread'; next: Step; verdicts: CallVerdict[] }
  /** One that `isDrawn` from the lease goes straight to the router. */
  | { at: 'model'; id: string; from: number; since: number; isDrawn?: true }
  | { at: 'outage'; until: number }
  | { at: 'pause'; from: number; since: number }
  | { at: 'tools'; calls: Call[] }
  | { at: 'contract'; id: string; progress: Progress }
  /** The answer to an aside is being read against its schema. */
  | { at: 'opinion'; id: string; text: string }
  | (WorkerStep & { at: 'custom'; progress: Progress })
  | (WorkerStep & { at: 'block'; name: string; from: number });

/** A worker has a custom step of a contract, or computes a context block. */
interface WorkerStep {
  id: string;
  tool: string;
  since: number;
  notices: number;
  notice?: ToolNotice;
}

export const isWithWorker = (step: Step): step is Extract<Step, WorkerStep> =>
  step.at === 'custom' || step.at === 'block';

/** The model's code that has begun and not ended. */
export interface Code {
  callId: string;
  /** Present while the sandbox has it. */
  commandId?: string;
  source: string;
  now: number;
  seed?: string;
  shownState?: Record<string, unknown>;
  told: CodeRounds;
  unsaved: Transcript['unsaved'];
  calls: number;
  /** By their digests. */
  counts?: Record<string, number>;
  /** The calls whose arguments a person changed. */
  changes: string[];
  isStateStale: boolean;
  /** It was an earlier run's, so only its open calls go on. */
  isAbandoned?: boolean;
}

/** The body of an async workflow, from its first round on. */
export interface Body extends Told<BodyRound> {
  seed: string;
  inputDigest?: string;
  /** Present while a worker has it, or is to. */
  commandId?: string;
  notices: number;
  notice?: ToolNotice;
  /** Of its rounds, and the time of the last. */
  count: number;
  at?: number;
  steps: number;
  characters: number;
  /** Of the steps that it proposed last. */
  marks: string[];
  /** The numbers of the waits that it withdrew then. */
  withdrawn?: number[];
  /** Since its last round. */
  hasWaitEnded?: boolean;
  ending?: BodyEnding;
}

/** So many of the oldest parts of the thread's history, and of the run's own turns. */
export interface Oldest {
  parts: number;
  turns: number;
}

/** What a run that is stopped leaves unfinished. */
interface Remains {
  partialText?: string;
  unknownCalls?: { callId: string; tool: string }[];
}

export interface Turn {
  number: number;
  place: SpanPlace;
  since: number;
}

/** A hold for several calls of one chain of models. `id` is that of the first. */
export interface Lease {
  id: string;
  grant: number;
  charges: Charge[];
  until: number;
  models: string;
  prices: (Price | null)[];
  /** What the run's whole spend may come to under it. */
  maxTokens: number;
  maxNanos: bigint;
}

interface AnyRun {
  tenant: string;
  id: string;
  head: RunHead;
  createdAt: number;
  /** The start of its input, for the list of runs. */
  preview?: string;
  searchable?: Searchable;
  spent: Tally;
  sight?: ReturnType<typeof sightOf>;
  remains?: Remains;
  /** What its tools read and change. */
  state?: Record<string, unknown>;
  sources?: Found[];
  /** Marks the answers and events that it has taken, so that a repeat is known. */
  heard?: string[];
  /** The last hold that it has given back. */
  returned?: Omit<HoldClose, 'type' | 'runId'>;
}

export interface ActiveRun extends AnyRun {
  ending?: undefined;
  definition: Pinned;
  context: Record<string, unknown>;
  transcript: Transcript;
  step: Step;
  lease?: Lease;
  /** Of an outside agent's run. */
  client?: Client;
  eventCount: number;
  /** What its strategy has yet to answer, and what that has asked to be kept. */
  cues: Cue[];
  /** Once it has begun them. `start` is kept for its strategy until they have ended. */
  lookups?: { start?: Cue };
  memo: PersistentMap<string, unknown>;
  /** What its strategy wants of the next model call. */
  asking?: { withoutTools?: boolean; aside?: Aside; models?: string[] };
  /** A summary of these comes before that call. */
  compacting?: Oldest;
  cut?: Cut;
  code?: Code;
  body?: Body;
  /** Code that takes over from some that threw gets these too, so that it makes the same calls. */
  failedCode?: { now: number; seed: string };
  /** What its strategy last told the model, and after how many turns. */
  said?: { text: string; turns: number };
  effects: Effect[];
  /** So many of them came before the present try, and are not made again. */
  settledEffects: number;
  /** Of other runs of its team. The first `handedDown` of the settled came from its parent. */
  teamEffects?: {
    settled: Effect[];
    open: Effect[];
    handedDown: number;
    /** How often a workflow has come to each settled call, by its digest. */
    retaken?: Record<string, number>;
  };
  children: number;
  /** Outside events that no wait has taken yet. */
  kept: { name: string; data: unknown; at?: number }[];
  /** Once it has its turn. `reads` is the history that its prompts begin with. */
  thread?: {
    number: number;
    memory: LoadedMemory;
    reads?: History;
    /** For each turn that it has stepped aside from, the hash of its chapter, or ''. */
    earlier?: string[];
    isWanted?: true;
  };
  /** From stepping aside until it has the thread again. */
  absence?: Absence;
  /** Of a chat's run: the calls of the model's last answer, as it wrote them. */
  lastCalls?: Absence['calls'];
  /** Both are kept only until it has its turn on the thread. */
  rewind?: Rewind;
  imported?: ImportedMessage[];
  /** Its place in its thread's history, once a model has answered. */
  chapter?: { follows: History; author: string };
  /** Those that have been computed for the next prompt. */
  blocks: { name: string; text: string }[];
  /** The input, and later the model's last answer, until its contract has judged it. */
  unchecked?: { stage: Progress['stage']; value: unknown };
  /** Of its input. */
  files?: Attachment[];
  isAnswerCut: boolean;
  vault: KnownValues;
  /** The placeholders of what its caller has sent, besides those that its thread knows of. */
  sent: string[];
  /** The results that the model has seen an excerpt of, by their calls' refs. */
  excerpts: Record<string, Source>;
  modelCalls: number;
  turns: number;
  turn?: Turn;
  /** Those of the runs that it resumes, which do not count against `maxTurns`. */
  inheritedTurns: number;
  /** By the runs that it resumes, which counts against its cap. */
  inheritedSpend: Amount;
  /** What the model was told of each call that a person rejected, by the call's digest. */
  rejections: Record<string, string>;
  repeatsOfRejected: number;
  /** Those of which a call was refused as a repeat. */
  repeatedTools?: string[];
  repairs: number;
  isRepairing: boolean;
  activeMs: number;
  lastHeardAt: number;
  outage?: { since: number; rounds: number };
  /** How it will end, once its open commands are withdrawn, finished or lapsed. */
  stopping?: Ending;
}

export const outputOf = ({ output, shown = output }: Ending & { status: 'completed' }): unknown =>
  shown;

/** What rules and limits know of a run. */
export type Facts = Pick<ActiveRun, 'id' | 'head' | 'context'> & {
  definition: Pick<Pinned, 'policy' | 'limits' | 'state' | 'tools'>;
};

export interface EndedRun extends AnyRun {
  ending: Ending;
  endedAt: number;
  /** All else but its ids is then made up. */
  isErased?: true;
  /** What it tells its parent. */
  report?: { outcome: ToolOutcome; hadEffects: boolean; effects?: Effect[] };
  /** Of an outside agent's run. */
  client?: Pick<Client, 'reply' | 'changedTo'> & { request?: undefined; legacy: Legacy };
  /** What it leaves to its thread. */
  handover?: Handover;
}

export interface Handover {
  number: number;
  memory: Memory;
  blobs: Blob[];
  earlier?: string[];
}

export type RunState = ActiveRun | EndedRun;

export const isErased = (run: RunState | undefined): boolean =>
  Boolean(run?.ending && run.isErased);

export function callsOf({ step }: ActiveRun): Call[] {
  return step.at === 'tools' ? step.calls : [];
}

export function activeMsLeft(run: ActiveRun): number {
  return Math.max(0, run.definition.maxActiveSeconds * 1000 - run.activeMs);
}

export const turnsLeft = ({ definition, turns, inheritedTurns }: ActiveRun): number =>
  definition.maxTurns - (turns - inheritedTurns);

/** The models to try for the next call, in order. */
export function chainOf({ definition, head, asking, compacting }: ActiveRun): string[] {
  const { models, routing, compaction } = definition;
  const others = compacting ? compaction?.models : asking?.models;
  if (others) return others;
  if (routing === 'primary_only') return models.slice(0, 1);
  return [...models.slice(head.firstModel), ...models.slice(0, head.firstModel)];
}

export function customStepOf(
  { definition }: ActiveRun,
  { stage, next }: Progress,
): Processor & { type: 'custom' } {
  const processor = definition[stage]?.processors[next];
  if (processor?.type !== 'custom')
    throw new Error(`Processor ${next} of the ${stage} is no custom step.`);
  return processor;
}
