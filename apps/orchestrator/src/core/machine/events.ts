import type {
  Actor,
  AgentDefinition,
  Amount,
  ApprovalClosed,
  Aside,
  Attachment,
  BodyEnding,
  CallHold,
  Charge,
  ChildWork,
  Effect,
  FieldError,
  Memory,
  ModelAnswer,
  Move,
  Progress,
  ProposedCall,
  RunError,
  Stage,
  StepResult,
  StoredResult,
  Tally,
  TimedAttempt,
  ToolNotice,
  TranscriptEntry,
} from '@belay/messages';
import type { Vault } from '@belay/pii';
import type { Pinned } from '../../agents/tools/pinned.ts';
import type { ClientEvent, Legacy } from './client/client-state.ts';
import type { ActiveRun, Awaited, Call, CallHead, Ending, Oldest, RunHead } from './state.ts';
import type { Rewind } from './thread/turns.ts';
import type {
  Arguments,
  Asking,
  CallResult,
  CallVerdict,
  Order,
  Presentation,
  Ruling,
  Source,
} from './tools/verdicts.ts';

// These are stored. A change to one needs a new format and a migration.

export interface ModelWork {
  id: string;
  attempts: TimedAttempt[];
  charge: Charge | null;
  hold?: CallHold;
  activeMs: number;
}

export interface OfCall {
  callId: string;
  tool: string;
}

export type CallEvent = OfCall & { ruling?: Ruling; isNewChild?: boolean } & (
    | ({ type: 'approval.requested' } & Asking)
    /** `by` and `mark` are of the answer to a confirmation. */
    | ({ type: 'approval.closed'; approvalId: string; by?: Actor; mark?: string } & Pick<
        ApprovalClosed,
        'status' | 'decision' | 'approvers' | 'requirements'
      >)
    | { type: 'tool.deferred'; behind: string; unjudged: string }
    | { type: 'tool.requested'; order: Order }
    /** Its limits have counted an outside agent's call. */
    | { type: 'tool.counted' }
    | { type: 'tool.noticed'; number: number; notice: ToolNotice }
    | { type: 'wait.began'; digest?: string; questionId?: string; awaited: Awaited }
    | {
        type: 'code.began';
        id: string;
        source: string;
        now: number;
        seed?: string;
        shownState?: Arguments;
      }
    | ({
        type: 'tool.finished';
        activeMs: number;
        /** Of a call that the gate refused. */
        arguments?: unknown;
        approvers?: string[];
        /** How often it was handed out, if not once. */
        handOuts?: number;
        source?: Source;
        /** The run's new state, if the call changed it. */
        state?: Record<string, unknown>;
        child?: ChildWork;
        files?: Attachment[];
        /** The journal holds this in place of `result`. */
        stored?: StoredResult;
        spent?: Tally;
        /** It was not made again, and has the result of this event. */
        repeats?: Source;
        /** Its caller reads that result as part of an error. */
        isAlreadyDone?: boolean;
        /** It failed, and may have taken effect all the same. */
        mayHaveActed?: boolean;
        isStubbed?: true;
        /** Of the message in which an outside agent brought it. */
        digest?: string;
        /** Of the answer that ended it. */
        mark?: string;
        /** The name of the kept event that ended it. */
        usesEvent?: string;
      } & CallResult &
        Presentation)
  );

export type CallFinished = CallEvent & { type: 'tool.finished' };

/** A call that a strategy or code has made. Its arguments are JSON text, as a model's are. */
export type OwnCall = Pick<CallHead, 'id' | 'tool' | 'key' | 'isOfCode'> & {
  arguments: string;
  label?: string;
};

export interface StrategyMoved {
  type: 'strategy.moved';
  /** Its calls are lookups, and its strategy starts once they have ended. */
  looksUp?: boolean;
  /** What one of them gave, for the model. */
  found?: string;
  move: Move['type'];
  remember?: Record<string, unknown>;
  isRetry?: boolean;
  say?: string;
  hint?: string;
  withoutTools?: boolean;
  aside?: Aside;
  models?: string[];
  calls?: OwnCall[];
  endsWaitsOf?: string[];
  output?: unknown;
}

export type CodeEvent =
  /** `state` is the run's whole new state, if the code changed it. */
  | { type: 'code.stopped'; activeMs: number; state?: Arguments; calls?: OwnCall[] }
  | { type: 'code.resumed'; id: string; shownState?: Arguments };

export type BodyEvent =
  /** `isAhead` if a worker has told it the round itself, and sent its stop with the step's result. */
  | { type: 'body.resumed'; id: string; at: number; isAhead?: true }
  /** Without `marks`, no worker has answered. */
  | {
      type: 'body.stopped';
      calls?: OwnCall[];
      marks?: string[];
      withdrawn?: number[];
      end?: BodyEnding;
      isAhead?: true;
    };

export type Compacted = Oldest & { type: 'compaction.ended'; summary?: string };

export interface RunStarted {
  type: 'run.started';
  head: RunHead;
  definition: Pinned;
  /** What it was pinned from, if that is no saved version. */
  draft?: AgentDefinition;
  input: unknown;
  context: Record<string, unknown>;
  by?: Actor;
  state?: Record<string, unknown>;
  files?: Attachment[];
  /** Of a child, or a turn that replaces others: what earlier tries have done. */
  effects?: Effect[];
  rewind?: Rewind;
  /** Of the outside agent's run that it goes on from. */
  legacy?: Legacy;
  /** For the placeholders in its instructions. */
  vault?: Vault;
  /** Those of them that stand for its caller's variables. */
  sent?: string[];
  /** Of a resumed run or a fork: the conversation so far, and the calls of an unfinished turn. */
  inherited?: Pick<
    ActiveRun,
    'isRepairing' | 'rejections' | 'excerpts' | 'unchecked' | 'chapter'
  > & {
    vault: Vault;
    entries: TranscriptEntry[];
    tokenBound: number;
    turns: number;
    spent: Amount;
    calls: Call[];
    turnBounds?: number[];
    memo?: Record<string, unknown>;
    carried?: Pick<
      ActiveRun,
      | 'cues'
      | 'asking'
      | 'cut'
      | 'code'
      | 'body'
      | 'effects'
      | 'settledEffects'
      | 'teamEffects'
      | 'said'
      | 'sent'
      | 'lookups'
      | 'sources'
      | 'kept'
      | 'heard'
      | 'thread'
    >;
  };
}

/** A run that cannot start, as of an unknown agent: its first event and its last. */
export interface RunRefused {
  type: 'run.refused';
  head: RunHead;
  error: RunError;
}

export interface ThreadEntered {
  type: 'thread.entered';
  number: number;
  memory: Memory;
}

/** `vault` holds the placeholders that an event is the first to show. */
export type StepEvent = { vault?: Vault } & (
  | { type: 'thread.waiting'; verdicts: CallVerdict[] }
  | ThreadEntered
  | { type: 'thread.wanted' }
  | { type: 'thread.left' }
  | { type: 'thread.imported'; entries: TranscriptEntry[] }
  | { type: 'context.requested'; id: string; name: string; tool: string; from: number }
  | { type: 'context.returned'; name: string; text: string; activeMs: number }
  | { type: 'model.requested'; id: string; from: number; isDrawn?: true }
  | ({ type: 'model.answered'; calls: (ProposedCall & CallHead)[]; shownText?: string } & Omit<
      ModelAnswer,
      'calls'
    > &
      ModelWork)
  /** The answer to an aside or a summary. */
  | ({ type: 'model.consulted' } & Pick<ModelAnswer, 'text' | 'finish'> & ModelWork)
  | { type: 'opinion.read'; value?: unknown; error?: string }
  | StrategyMoved
  | CodeEvent
  | BodyEvent
  | ClientEvent
  | (Oldest & { type: 'compaction.began' })
  | Compacted
  | { type: 'event.received'; name: string; data: unknown; mark?: string; by: Actor }
  /** With `excessTokens`, the prompt was so far over the run's cap, and is compacted. */
  | ({ type: 'model.failed'; said?: string; shownText?: string; excessTokens?: number } & ModelWork)
  | { type: 'outage.waiting'; until: number }
  | { type: 'pause.waiting'; from: number }
  | CallEvent
  | { type: 'contract.requested'; id: string; stage: Stage; progress?: Progress }
  | { type: 'contract.delegated'; id: string; tool: string; progress: Progress }
  | { type: 'step.noticed'; tool: string; number: number; notice: ToolNotice }
  | {
      type: 'contract.returned';
      tool: string;
      action: StepResult['action'] | 'none';
      activeMs: number;
      ruling?: Ruling;
    }
  /** `text` is the input as the model gets it. With `isJson`, it is not the input's own form. With `isPlain`, no validator was asked. */
  | {
      type: 'contract.passed';
      stage: Stage;
      stripped: string[];
      text?: string;
      isJson?: boolean;
      isPlain?: true;
    }
  | { type: 'contract.failed'; stage: Stage; errors: FieldError[] }
  | { type: 'run.stopping'; ending: Ending }
);

export interface RunEnded {
  type: 'run.ended';
  ending: Ending;
  /** On the context block that a tenant rule stopped. */
  ruling?: Ruling;
}

/** What the calls under one hold were charged. Events from before grants were recorded name none. */
export interface Close {
  id: string;
  grant?: number;
  charges: Charge[];
}

/** It stands in place of all other events, so that the run's id is never used again. */
export interface RunErased {
  type: 'run.erased';
  threadId?: string;
  /** Its holds' amounts, if the ledger may yet ask for them. */
  closes?: Close[];
}

export type RunEvent = RunStarted | RunRefused | StepEvent | RunEnded | RunErased;

/** What a decision may add to a run that is active. */
export type Next = StepEvent | RunEnded;
