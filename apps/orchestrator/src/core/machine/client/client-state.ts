import type {
  Actor,
  Amount,
  Effect,
  NativeAnswer,
  Range,
  Tally,
  TranscriptEntry,
  View,
} from '@belay/messages';
import type { Vault } from '@belay/pii';
import type { Map as PersistentMap } from 'immutable';
import type { Pinned } from '../../../agents/tools/pinned.ts';
import type { Arguments } from '../tools/verdicts.ts';

// An outside agent's run. Its client brings the messages, and makes the calls that a reply hands it.

export type SystemEntry = TranscriptEntry & { role: 'system' };

/** One message of a request, or one part of a user's. */
export interface ClientMessage {
  /** Of the message as its client has it. */
  digest: string;
  /** Masked, and with its files stored, unless the run has it already. */
  entry: TranscriptEntry;
  mark?: Record<string, unknown>;
}

interface Terms {
  /** Names the HTTP request. Only that one is given the reply. */
  ticket: string;
  /** The same for the same key, user and body. */
  fingerprint: string;
  by: Actor;
  maxOutputTokens: number;
  /** Its client reads the text as it comes, that of answers whose calls were refused too. */
  isLive: boolean;
  /** The answer must meet the request's own schema. */
  checksSchema: boolean;
  /** An answer does not end the run. */
  keepsOpen: boolean;
  /** The placeholders that it adds, and those of them that its user has sent. */
  vault?: Vault;
  sent?: string[];
}

export interface ClientRequest extends Terms {
  /** How many replies the run had given when this was prepared. */
  follows: number;
  /** Instructions, tools and settings. */
  head: ClientMessage[];
  /** The number of the reply whose conversation comes before `history`. */
  after?: number;
  history: ClientMessage[];
}

export type ClientInput =
  | { type: 'client.request'; request: ClientRequest }
  /** The client goes on with another agent, and these are the results that it owes this one. */
  | { type: 'client.finish'; results: ClientMessage[] }
  | { type: 'client.join'; ticket: string; replaces: string | undefined }
  | { type: 'client.leave'; ticket: string };

export interface ClientRequested extends Terms {
  type: 'client.requested';
  /** Those that the run has not had before. */
  added: Omit<ClientMessage, 'mark'>[];
  head: Range[];
  history: Range[];
  marks?: View['marks'];
  /** The tools that a rule, a limit or `oncePer` names. */
  guarded: string[];
}

export type Finish = 'complete' | 'cut' | 'refused';

export interface ClientReplied {
  type: 'client.replied';
  finish: Finish;
  /** An output that is not the last answer as it stands. */
  text?: string;
}

export type ClientEvent =
  | ClientRequested
  | ClientReplied
  | { type: 'client.joined'; ticket: string }
  | { type: 'client.left' };

/** `text` is as its client reads it. */
export interface Answer {
  id: string;
  text: string;
  native?: NativeAnswer;
}

export interface OpenRequest extends Pick<
  ClientRequested,
  'fingerprint' | 'by' | 'isLive' | 'keepsOpen' | 'head' | 'history' | 'marks'
> {
  /** Absent once its client has left. After a crash it names one that is gone. */
  ticket?: string;
  /** Where its own answers begin in the transcript. */
  start: number;
  embeds: boolean;
  /** False from a wait for a person on, until a client shows that it is still there. */
  isAttended: boolean;
  /** Once it has waited for a person: how long the outcome is kept for its client. */
  collectMs?: number;
  answers: Answer[];
  usage: Tally;
}

export interface Reply {
  ticket?: string;
  number: number;
  text: string;
  calls: { ref: string; tool: string; arguments: Arguments }[];
  finish: Finish;
  isLive: boolean;
  answers: Answer[];
  usage: Tally;
}

/** What a reply stands for when its client sends it back. The model also sees the calls that the client never did. */
export interface Echo {
  range: Range;
  /** Of its last answer's calls, whose results follow the range. */
  refs: string[];
}

export interface Client {
  /** As it was pinned, before any request's tools and settings. */
  agent: Pinned;
  /** Where each message lies in the transcript, by its digest. */
  known: PersistentMap<string, number | Echo>;
  /** The entries with tools or settings, which may have left the run's memory with their segment. */
  heads: Record<number, SystemEntry>;
  request?: OpenRequest;
  reply?: Reply;
  /** For each reply, the conversation before it. */
  replies: { history: Range[]; echo: Echo }[];
  /** What a person has made of the arguments of a call that came over MCP. */
  changedTo?: Arguments;
}

/** What a run leaves to the one that goes on with its conversation, so that a retry passes no cap and repeats no call. */
export interface Legacy {
  spent: Amount;
  effects: Effect[];
  rejections: Record<string, string>;
}
