import {
  type AgUiRun,
  asText,
  type ChatMessage,
  isJsonObject,
  type MessagePart,
  validationFailed,
} from '@belay/messages';
import { type ChatRequest, type Encoder, fileAt, fileOf, type ReadFile } from './protocol.ts';

// AG-UI's messages and events. Each part of an answer is a message of its own there.

type Event = Record<string, unknown>;

interface Message {
  id: string;
  role: string;
  content?: unknown;
  toolCalls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[];
  toolCallId?: string;
  error?: string;
  activityType?: string;
}

function attachmentOf(path: string, { source, metadata }: Event) {
  const { type, value, mimeType } = isJsonObject(source) ? source : ({} as Event);
  const name = isJsonObject(metadata) ? metadata.filename : undefined;
  return type === 'data'
    ? fileOf(path, String(mimeType), String(value), name)
    : fileAt(path, value, name);
}

export function readAgUi({ threadId, messages, resume }: AgUiRun): ChatRequest {
  const answers = (resume ?? []).map(({ interruptId: questionId, status, payload = null }) => {
    const given = isJsonObject(payload) && 'approved' in payload ? payload.approved : payload;
    return { questionId, answer: status === 'resolved' ? given : undefined };
  });
  const last = messages.at(-1);
  if (last?.role !== 'user') return { threadId, answers };
  const path = `messages[${messages.length - 1}].content`;
  const content =
    typeof last.content === 'string' ? [{ type: 'text', text: last.content }] : last.content;
  if (!Array.isArray(content) || !content.every(isJsonObject))
    throw validationFailed([{ path, message: 'Give text, or a list of parts.' }]);
  const text = content
    .flatMap((part) => (part.type === 'text' ? String(part.text) : []))
    .join('\n\n');
  const files = content.flatMap((part, i) =>
    part.type === 'text' ? [] : attachmentOf(`${path}[${i}].source`, part),
  );
  // AG-UI has no word for a regeneration or an edit, but sends the message again under its id.
  return { threadId, answers, message: { id: last.id, text, files, replaces: 'unlessOpen' } };
}

function messagesOf(answerId: string, part: MessagePart, hasActivity = false): Message[] {
  const id = `${answerId}/${part.id}`;
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return [{ id, role: part.type === 'text' ? 'assistant' : 'reasoning', content: part.text }];
    case 'question':
      return [{ id, role: 'assistant', content: part.question }];
    case 'source': {
      const { type, id: own, ...content } = part;
      return [{ id, role: 'activity', activityType: 'source', content }];
    }
    case 'file':
      return [];
    case 'tool': {
      const { id: toolCallId, tool: name, state, progress, result = null, error } = part;
      const call = {
        id: toolCallId,
        type: 'function',
        function: { name, arguments: JSON.stringify(part.arguments ?? {}) },
      } as const;
      const content = error === undefined ? asText(result) : JSON.stringify({ error });
      return [
        { id, role: 'assistant', toolCalls: [call] },
        (hasActivity || state === 'waiting' || progress !== undefined) && {
          id: `${id}/state`,
          role: 'activity',
          activityType: 'tool_state',
          content: { toolCallId, state, progress },
        },
        ['succeeded', 'failed', 'declined'].includes(state) && {
          id: `${id}/result`,
          role: 'tool',
          toolCallId,
          content,
          error,
        },
      ].filter((message) => message !== false);
    }
  }
}

export function asAgUiMessages({ id, role, parts }: ChatMessage, readFile: ReadFile): object[] {
  if (role === 'assistant') return parts.flatMap((part) => messagesOf(id, part));
  const content = parts.map((part) => {
    if (part.type !== 'file') return { type: 'text', text: 'text' in part ? part.text : '' };
    const source = { type: 'data', value: readFile(part.id), mimeType: part.mediaType };
    return {
      type: part.mediaType.startsWith('image/') ? 'image' : 'document',
      source,
      metadata: { filename: part.name },
    };
  });
  return [{ id, role, content: content.length === 1 ? (content[0]?.text ?? content) : content }];
}

const CONFIRMATION = {
  type: 'object',
  required: ['approved'],
  properties: { approved: { type: 'boolean' } },
};

function interruptsOf({ parts }: ChatMessage): Event[] {
  return parts.flatMap((part): Event[] => {
    if (part.type === 'question' && part.isOpen)
      return [
        {
          id: part.id,
          reason: 'input_required',
          message: part.question,
          responseSchema: part.schema,
        },
      ];
    if (part.type !== 'tool' || part.state !== 'confirming') return [];
    const { id, until: expiresAt } = part.confirmation ?? {};
    return [
      {
        id,
        reason: 'tool_call',
        toolCallId: part.id,
        message: `Confirm ${part.tool}.`,
        responseSchema: CONFIRMATION,
        expiresAt,
      },
    ];
  });
}

const opening = ({ id: messageId, role }: Message): Event[] =>
  role === 'reasoning'
    ? [
        { type: 'REASONING_START', messageId },
        { type: 'REASONING_MESSAGE_START', messageId, role },
      ]
    : [{ type: 'TEXT_MESSAGE_START', messageId, role }];

const closing = ({ id: messageId, role }: Message): Event[] =>
  role === 'reasoning'
    ? [
        { type: 'REASONING_MESSAGE_END', messageId },
        { type: 'REASONING_END', messageId },
      ]
    : [{ type: 'TEXT_MESSAGE_END', messageId }];

/** It starts from the messages that its client holds, so a resumed answer repeats nothing. */
export class AgUiEncoder implements Encoder {
  readonly headers = {};
  private readonly held: Map<string, Message>;
  /** The ids of those that belong to this answer, and of the texts that are open. */
  private own?: Set<string>;
  private readonly open = new Set<string>();
  private readonly run: { threadId: string; runId: string };

  constructor({ threadId, runId, messages }: AgUiRun) {
    this.held = new Map(messages.map((message) => [message.id, message]));
    this.run = { threadId, runId };
  }

  update({ id, parts }: ChatMessage): Event[] {
    const events: Event[] = this.own ? [] : [{ type: 'RUN_STARTED', ...this.run }];
    const own = (this.own ??= new Set(
      [...this.held.keys()].filter((one) => one.startsWith(`${id}/`)),
    ));
    const wanted = parts.flatMap((part) =>
      messagesOf(id, part, own.has(`${id}/${part.id}/state`)).map((message) => ({
        message,
        isOpen: 'text' in part && Boolean(part.isOpen),
      })),
    );
    const fitting = new Set(
      wanted.flatMap(({ message, isOpen }) => (this.fits(message, isOpen) ? message.id : [])),
    );
    const stale = [...own].filter((one) => !fitting.has(one));
    for (const one of stale) {
      if (this.open.delete(one)) events.push(...closing(this.held.get(one) as Message));
      this.held.delete(one);
      own.delete(one);
    }
    if (stale.length > 0)
      events.push({ type: 'MESSAGES_SNAPSHOT', messages: [...this.held.values()] });
    for (const { message, isOpen } of wanted) {
      events.push(...this.eventsOf(message, isOpen));
      own.add(message.id);
    }
    return events;
  }

  end(message: ChatMessage): Event[] {
    const { status, error } = message;
    if (error) return [{ type: 'RUN_ERROR', ...error }];
    const interrupts = interruptsOf(message);
    const outcome =
      interrupts.length > 0
        ? { type: 'interrupt', interrupts }
        : { type: status === 'cancelled' ? 'cancelled' : 'success' };
    return [{ type: 'RUN_FINISHED', ...this.run, outcome }];
  }

  /** Whether events can take what its client holds to this. */
  private fits({ id, role, content, toolCalls }: Message, isOpen: boolean): boolean {
    const held = this.held.get(id);
    if (!held || role === 'activity' || role === 'tool' || toolCalls) return true;
    if (!this.open.has(id)) return !isOpen && held.content === content;
    return isOpen || String(content).startsWith(String(held.content));
  }

  private eventsOf(message: Message, isOpen: boolean): Event[] {
    const {
      id: messageId,
      role,
      content,
      toolCalls: [call] = [],
      toolCallId,
      activityType,
    } = message;
    const held = this.held.get(messageId);
    this.held.set(messageId, message);
    if (role === 'tool')
      return held ? [] : [{ type: 'TOOL_CALL_RESULT', messageId, toolCallId, content, role }];
    if (role === 'activity')
      return JSON.stringify(held?.content) === JSON.stringify(content)
        ? []
        : [{ type: 'ACTIVITY_SNAPSHOT', messageId, activityType, content }];
    if (call) {
      const {
        id: toolCallId,
        function: { name: toolCallName, arguments: delta },
      } = call;
      // Staff have changed its arguments.
      if (held)
        return held.toolCalls?.[0]?.function?.arguments === delta
          ? []
          : [{ type: 'MESSAGES_SNAPSHOT', messages: [...this.held.values()] }];
      return [
        { type: 'TOOL_CALL_START', toolCallId, toolCallName, parentMessageId: messageId },
        { type: 'TOOL_CALL_ARGS', toolCallId, delta },
        { type: 'TOOL_CALL_END', toolCallId },
      ];
    }
    if (held && !this.open.has(messageId)) return [];
    this.open[isOpen ? 'add' : 'delete'](messageId);
    const delta = String(content).slice(String(held?.content ?? '').length);
    const type = role === 'reasoning' ? 'REASONING_MESSAGE_CONTENT' : 'TEXT_MESSAGE_CONTENT';
    return [
      ...(held ? [] : opening(message)),
      ...(delta ? [{ type, messageId, delta }] : []),
      ...(isOpen ? [] : closing(message)),
    ];
  }
}
