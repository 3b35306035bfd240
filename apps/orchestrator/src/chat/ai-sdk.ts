import {
  type AiSdkChat,
  type ChatMessage,
  isJsonObject,
  type MessagePart,
  type ToolPart,
} from '@belay/messages';
import { type ChatRequest, type Encoder, fileAt, type ReadFile } from './protocol.ts';

// The AI SDK's UI messages, and their stream.

type Chunk = Record<string, unknown>;

export function readAiSdk({ id: threadId, messages, trigger, messageId }: AiSdkChat): ChatRequest {
  const named =
    trigger === 'regenerate-message'
      ? -1
      : messages.findIndex(({ id, role }) => id === messageId && role === 'assistant');
  const index = named < 0 ? messages.length - 1 : named;
  const { id, role, parts: given } = messages[index] as AiSdkChat['messages'][number];
  const parts = given.map((part) => (isJsonObject(part) ? part : {}));
  if (role !== 'user') {
    const answers = parts.flatMap(({ state, approval }) =>
      state === 'approval-responded' && isJsonObject(approval)
        ? { questionId: String(approval.id), answer: approval.approved === true }
        : [],
    );
    return { threadId, answers };
  }
  const text = parts
    .flatMap((part) => (part.type === 'text' && typeof part.text === 'string' ? part.text : []))
    .join('\n\n');
  const files = parts.flatMap(({ type, url, filename }, i) =>
    type === 'file' ? fileAt(`messages[${index}].parts[${i}].url`, url, filename) : [],
  );
  const replaces = trigger === 'regenerate-message' || messageId === id;
  return { threadId, message: { id, text, files, replaces }, answers: [] };
}

/** A call that is open has a preliminary output. Left at `approval-responded`, its client would send that again and again. */
function outcomeOf({
  state,
  result = null,
  error,
  progress,
  confirmation,
}: ToolPart): Chunk & { state: string } {
  if (state === 'confirming') return { state: 'approval-requested' };
  if (state === 'declined') return { state: 'output-denied' };
  if (state === 'failed') return { state: 'output-error', errorText: error };
  if (state === 'succeeded') return { state: 'output-available', output: result };
  if (state === 'running' && progress === undefined && !confirmation)
    return { state: 'input-available' };
  return { state: 'output-available', output: { status: state, progress }, preliminary: true };
}

function approvalOf({
  state,
  confirmation,
}: ToolPart): { id: string; approved?: boolean } | undefined {
  const isShown =
    confirmation && (state === 'confirming' || confirmation.isConfirmed !== undefined);
  return isShown ? { id: confirmation.id, approved: confirmation.isConfirmed } : undefined;
}

function uiPartsOf(part: MessagePart, readFile: ReadFile): Chunk[] {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return [{ type: part.type, text: part.text, state: 'done' }];
    case 'file':
      return [
        {
          type: 'file',
          mediaType: part.mediaType,
          filename: part.name,
          url: `data:${part.mediaType};base64,${readFile(part.id)}`,
        },
      ];
    case 'question':
      return [{ type: 'text', text: part.question, state: 'done' }, questionOf(part)];
    case 'source':
      return [sourceOf(part)];
    case 'tool':
      return [
        {
          type: `tool-${part.tool}`,
          toolCallId: part.id,
          input: part.arguments ?? {},
          providerExecuted: true,
          approval: approvalOf(part),
          ...outcomeOf(part),
        },
      ];
  }
}

const questionOf = ({ id, question, schema }: MessagePart & { type: 'question' }): Chunk => ({
  type: 'data-question',
  id,
  data: { question, schema },
});

const sourceOf = ({ id, document, heading }: MessagePart & { type: 'source' }): Chunk => ({
  type: 'source-document',
  sourceId: id,
  mediaType: 'text/plain',
  title: heading ?? document,
  filename: document,
});

const metadataOf = ({ runId, status, error }: ChatMessage): Chunk => ({ runId, status, error });

/** The SDK's own rule sends no confirmation while another call is open, so those are left out until it is given. */
function partsOf({ parts }: ChatMessage): MessagePart[] {
  const isIn = (states: string[]) => (part: MessagePart) =>
    part.type === 'tool' && states.includes(part.state);
  const isOpen = isIn(['queued', 'running', 'waiting']);
  return parts.some(isIn(['confirming'])) ? parts.filter((part) => !isOpen(part)) : parts;
}

export function asUiMessage(message: ChatMessage, readFile: ReadFile): Chunk {
  const { id, role } = message;
  return {
    id,
    role,
    metadata: metadataOf(message),
    parts: partsOf(message).flatMap((part) => uiPartsOf(part, readFile)),
  };
}

/** All that leads to a part as it is, in an order in which each chunk builds on those before. */
function chunksOf(part: Exclude<MessagePart, { text: string }>): Chunk[] {
  const { id } = part;
  if (part.type === 'file') return [];
  if (part.type === 'source') return [sourceOf(part)];
  if (part.type === 'question')
    return [
      { type: 'text-start', id },
      { type: 'text-delta', id, delta: part.question },
      { type: 'text-end', id },
      questionOf(part),
    ];
  const call = { toolCallId: id, providerExecuted: true };
  const { id: approvalId, approved } = approvalOf(part) ?? {};
  const { state, ...outcome } = outcomeOf(part);
  return [
    { type: 'tool-input-available', ...call, toolName: part.tool, input: part.arguments ?? {} },
    approvalId && { type: 'tool-approval-request', toolCallId: id, approvalId },
    approved !== undefined && {
      type: 'tool-approval-response',
      approvalId,
      approved,
      providerExecuted: true,
    },
    state.startsWith('output-') && { type: `tool-${state}`, ...call, ...outcome },
  ].filter((chunk) => typeof chunk === 'object');
}

const FINISH_REASONS: Record<string, string> = { completed: 'stop', waiting: 'tool-calls' };

/**
 * A message is one step, so `reset-step` empties it. That takes back the words of a model that
 * failed, and lets an answer be told again to a client that holds some of it.
 */
export class AiSdkEncoder implements Encoder {
  readonly headers = { 'x-vercel-ai-ui-message-stream': 'v1' };
  private readonly texts = new Map<string, { text: string; isOpen: boolean }>();
  private readonly others = new Map<string, string[]>();
  private hasBegun = false;

  constructor(private readonly isReplay: boolean) {}

  update(message: ChatMessage): Chunk[] {
    const chunks: Chunk[] = [];
    const parts = partsOf(message);
    if (!this.hasBegun)
      chunks.push({
        type: 'start',
        messageId: message.id,
        messageMetadata: { ...metadataOf(message), status: 'running' },
      });
    if (this.hasBegun ? this.isStale(parts) : this.isReplay) {
      chunks.push({ type: 'reset-step' });
      this.texts.clear();
      this.others.clear();
    }
    this.hasBegun = true;
    for (const part of parts)
      chunks.push(...('text' in part ? this.wordsOf(part) : this.changesOf(part)));
    return chunks;
  }

  end(message: ChatMessage): (Chunk | string)[] {
    const { status = 'completed', error } = message;
    const messageMetadata = metadataOf(message);
    const finish = {
      type: 'finish',
      finishReason: error ? 'error' : (FINISH_REASONS[status] ?? 'other'),
      messageMetadata,
    };
    // Its client reads nothing after an error.
    return error
      ? [
          { type: 'message-metadata', messageMetadata },
          { type: 'error', errorText: error.message },
          finish,
          '[DONE]',
        ]
      : [finish, '[DONE]'];
  }

  private isStale(parts: MessagePart[]): boolean {
    const kept = parts.filter((part) => {
      if (!('text' in part)) return this.others.has(part.id);
      const sent = this.texts.get(part.id);
      return sent && (part.isOpen || !sent.isOpen || part.text.startsWith(sent.text));
    });
    return kept.length < this.texts.size + this.others.size;
  }

  private wordsOf({
    type,
    id,
    text,
    isOpen = false,
  }: Extract<MessagePart, { text: string }>): Chunk[] {
    const sent = this.texts.get(id);
    if (sent && !sent.isOpen) return [];
    this.texts.set(id, { text, isOpen });
    const delta = text.slice(sent?.text.length);
    return [
      !sent && { type: `${type}-start`, id },
      delta && { type: `${type}-delta`, id, delta },
      !isOpen && { type: `${type}-end`, id },
    ].filter((chunk) => typeof chunk === 'object');
  }

  private changesOf(part: Parameters<typeof chunksOf>[0]): Chunk[] {
    const sent = this.others.get(part.id) ?? [];
    const hasEnded = part.type !== 'tool' || sent.at(-1) === 'ended';
    if (this.others.has(part.id) && hasEnded) return [];
    const chunks = chunksOf(part);
    const texts = chunks.map((chunk) => JSON.stringify(chunk));
    const isOver = part.type === 'tool' && ['succeeded', 'failed', 'declined'].includes(part.state);
    this.others.set(part.id, isOver ? ['ended'] : texts);
    const same = texts.findIndex((text, i) => text !== sent[i]);
    // A call that goes on after a wait has one chunk fewer, and is announced again.
    return same >= 0 ? chunks.slice(same) : texts.length < sent.length ? chunks : [];
  }
}
