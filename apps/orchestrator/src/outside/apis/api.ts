import type { Failure } from '@belay/http';
import type {
  ClientSettings,
  ModelApi,
  OfferedTool,
  Tally,
  TranscriptEntry,
  Vendor,
} from '@belay/messages';
import type { Finish } from '../../core/machine/client/client-state.ts';
import type { ReplyRef } from '../ids.ts';

// What each vendor's API is translated to and from.

export type Fields = Record<string, unknown>;

/** An image or a PDF as a request has it. `path` is for an error. */
export type GivenFile = { path: string } & ({ url: string } | { data: string });

/** A message, or one part of a user's, before it is masked and its files are stored. */
export interface Said {
  entry: TranscriptEntry;
  mark?: Fields;
  files?: GivenFile[];
  /** Of a result: the run that made its call. */
  runId?: string;
}

export interface Ask {
  /** Those that come before all other messages. */
  instructions: Said[];
  history: Said[];
  tools: OfferedTool[];
  settings: ClientSettings;
  outputSchema?: Fields;
  maxOutputTokens?: number;
  isStreamed: boolean;
  /** The reply whose conversation comes before `history`. */
  after?: ReplyRef;
}

/** What is known of a reply before its first word. */
export interface Opening extends ReplyRef {
  model: string;
  createdAt: number;
  /** The request. */
  body: Fields;
}

export interface Shown {
  text: string;
  thoughts: Fields[];
  calls: { ref: string; tool: string; arguments: Fields }[];
  finish: Finish;
  usage: Tally;
}

/** Writes one reply as events. It has had all text and reasoning by `end`. */
export interface ReplyWriter {
  begin(): void;
  /** A piece of the block of reasoning that `thought` then gives whole. Only Responses has an `id` for it. */
  thinking(text: string, id?: string): void;
  thought(block: Fields): void;
  text(text: string): void;
  end(reply: Shown): void;
  fail(failure: Failure): void;
}

export type Send = (data: object | '[DONE]') => void;

export interface Api {
  name: ModelApi;
  vendor: Vendor;
  whole(opening: Opening, reply: Shown): object;
  writer(opening: Opening, send: Send): ReplyWriter;
}
