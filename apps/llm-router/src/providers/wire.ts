import type { RemoteModel } from '@belay/config';
import {
  isJsonObject,
  jsonOrUndefined,
  kindOfFile,
  type ModelAnswer,
  type OfferedTool,
  parseJson,
} from '@belay/messages';
import type {
  Attachment,
  ClientSettings,
  ProposedCall,
  TokenUsage,
  TranscriptEntry,
} from '@belay/messages';
import { z } from 'zod';
import type { CloudLibrary } from './clouds.ts';
import type { OutputFormat } from './output-format.ts';
import { type Listener, ProviderFailure, type Retirement } from './provider.ts';

// What the three wire formats share.

/** What Belay asks for unbidden. A server that refuses one gets the request again without it. */
export type Extra = 'format' | 'replay' | 'encryptedReasoning' | 'usage' | 'caching';

export type Turn = Exclude<TranscriptEntry, { role: 'system' }>;
export type AssistantTurn = Turn & { role: 'assistant' };

type Mark = Record<string, unknown>;
export type Part = { mark?: Mark } & ({ text: string } | { file: Attachment });

/** A prompt made ready for one model. Any `native` in its turns is that model's own. */
export interface Request {
  system: string;
  /** The same text, where an outside agent has split or marked it. */
  systemParts?: { text?: string; mark?: Mark }[];
  client?: ClientSettings;
  turns: Turn[];
  tools: OfferedTool[];
  /** They stay listed where they can, since a cache and a signature bind them. */
  forbidsCalls: boolean;
  format: OutputFormat | undefined;
  maxOutputTokens: number;
  without: ReadonlySet<Extra>;
  embed?: string[];
}

export interface Reply {
  text: string;
  /** Under their names on the wire. */
  calls: ProposedCall[];
  finish: ModelAnswer['finish'];
  usage: TokenUsage | undefined;
  tier?: string | undefined;
  /** What the model needs back on later turns, if anything. */
  native?: unknown;
}

export interface Wire {
  /** The schema in a form that this API takes, if there is one. */
  formatOf(schema: Record<string, unknown>, hasTools: boolean): OutputFormat | undefined;
  /** The JSON that `send` posts. */
  bodyOf(request: Request): object;
  send(request: Request, listener: Listener): Promise<Reply>;
  embed?(request: Request, listener: Listener): Promise<Reply>;
  retirement(signal: AbortSignal): Promise<Retirement | undefined>;
}

export interface Access {
  /** Undefined where a cloud's SDK derives it from the region. */
  baseUrl: string | undefined;
  apiKey: string | undefined;
  headers: Record<string, string>;
  region?: string;
  project?: string;
  library: CloudLibrary;
}

export type WireMaker = (model: RemoteModel, access: Access) => Wire;

export const Tokens = z.int().nonnegative();
export const Tier = z.string().max(32).optional().catch(undefined);

export const cutOff = (): ProviderFailure =>
  new ProviderFailure('lost', 'The stream ended before the answer did.');

/** Some servers refuse a blank message. */
export const orEmpty = (text: string): string => (text.trim() ? text : '(empty)');

/** Providers refuse a history with malformed arguments. The call's result tells of the fault. */
export function wellFormedArguments(text: string): Record<string, unknown> {
  try {
    const value = parseJson(text);
    return isJsonObject(value) ? value : {};
  } catch {
    return {};
  }
}

/** Some servers open a call with `{}`, or end it with `{}` or with all its arguments again. */
export function joinedArguments(before: string, piece: string): string {
  if (!piece.startsWith('{')) return before + piece;
  if (before === '{}') return piece;
  const isEcho = (piece === '{}' || piece === before) && before.endsWith('}');
  return isEcho && jsonOrUndefined(before) ? before : before + piece;
}

export function nativeOf<Native>({ native }: AssistantTurn): Native | undefined {
  return native && (JSON.parse(native.json) as Native);
}

/** A message's text and files, in their order. */
export function partsOf({ text, files = [], ...turn }: Turn & { role: 'user' | 'tool' }): Part[] {
  const parts = ('parts' in turn && turn.parts) || [];
  const found = parts.flatMap(({ text, file: id, mark }): Part[] => {
    const file = files.find((one) => one.id === id);
    return file ? [{ file, mark }] : text?.trim() ? [{ text, mark }] : [];
  });
  return found.length > 0 ? found : [{ text: orEmpty(text) }, ...files.map((file) => ({ file }))];
}

/** Whether a string will not do for it. Many servers take nothing else. */
export const needsParts = (turn: Turn & { role: 'user' | 'tool' }): boolean =>
  Boolean(turn.files?.length || ('parts' in turn && turn.parts?.some(({ mark }) => mark)));

/** Whether an outside agent has placed cache marks, of which a request may have only so many. */
export function hasCacheMarks({ systemParts = [], tools, turns }: Request): boolean {
  const marks = [
    ...systemParts.map(({ mark }) => mark),
    ...tools.map(({ extra }) => extra),
    ...turns.flatMap((turn) =>
      turn.role === 'user' ? (turn.parts ?? []).map(({ mark }) => mark) : [turn.mark],
    ),
  ];
  return marks.some((mark) => mark?.cache_control);
}

/** An outside agent's fields win over ours, and the operator's over both. */
export function withExtraBody<Body extends object>(
  body: Body,
  { client }: Request,
  { extraBody }: RemoteModel,
): Body {
  return mergedWith(mergedWith(body, client?.verbatim?.fields ?? {}), extraBody);
}

/** An object is merged, so `reasoning: {summary}` keeps our effort. */
function mergedWith<Body extends object>(body: Body, fields: object): Body {
  const merged = Object.entries(fields).map(([field, value]) => {
    const own = body[field as keyof Body];
    return [field, isJsonObject(own) && isJsonObject(value) ? { ...own, ...value } : value];
  });
  return { ...body, ...Object.fromEntries(merged) };
}

export const dataUrlOf = ({ type, data, url }: Attachment): string =>
  url ?? `data:${type};base64,${data}`;

export const isPdf = ({ type }: Attachment): boolean => kindOfFile(type) === 'pdf';

/** Providers want a name for a PDF. The message's text has the user's own. */
export const PDF_NAME = 'document.pdf';

/** In high detail gpt-4o-mini counts up to 48,000 tokens for an image, which no hold covers. */
export const detailFor = ({ model }: RemoteModel, mark?: Mark): 'low' | 'high' =>
  model.includes('gpt-4o-mini') || mark?.detail === 'low' ? 'low' : 'high';
