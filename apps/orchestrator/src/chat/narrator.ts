import { filesIn } from '@belay/files';
import {
  asText,
  type ChatMessage,
  type ImportedMessage,
  type KnownEvent,
  type MessagePart,
  type ModelDelta,
  type RunEvent,
  type Source,
  thoughtsIdOf,
  type ToolPart,
  type Wait,
} from '@belay/messages';
import { wordsOf } from '../core/machine/thread/turns.ts';

type Question = MessagePart & { type: 'question' };
type EventOf<Type> = KnownEvent & { type: Type };
interface OfCall {
  callId?: string;
  tool?: string;
}

/** A sleep up to this long is part of an answer, and no reason to end its stream. */
const SHORT_SLEEP_MS = 60_000;
const OPEN_STATES = ['queued', 'running', 'confirming', 'waiting'];
const OF_STAFF: Wait['kind'][] = ['approval', 'outcome_unknown', 'later', 'event', 'sleep'];

const isOpen = (part: MessagePart): boolean =>
  part.type === 'tool' ? OPEN_STATES.includes(part.state) : part.type === 'question' && part.isOpen;

const isHeld = (part: MessagePart): boolean =>
  isOpen(part) && (part.type !== 'tool' || part.state === 'confirming' || part.state === 'waiting');

/**
 * Tells a run as messages, from the events that its user may read. A transcript and both protocols
 * are made from these. A new answer begins after a question, and when the run comes back to its thread.
 */
export class Narrator {
  /** By the run's turns on its thread. */
  readonly turns: ChatMessage[][] = [[]];
  /** By a question or a confirmation that has been closed: the message that goes on from it. */
  readonly sequels = new Map<string, ChatMessage>();
  private readonly answers: ChatMessage[] = [];
  private readonly parts = new Map<string, { part: MessagePart; message: ChatMessage }>();
  /** By a delegate's call: the questions and confirmations of its team. */
  private readonly askedBelow = new Map<string, string[]>();
  private openCall = '';
  private hasSpoken = false;
  private isAside = false;
  private isStopping = false;
  private hasEnded = false;
  private at = { seq: 0, at: '' };

  constructor(private readonly runId: string) {}

  get first(): ChatMessage | undefined {
    return this.answers[0];
  }

  get latest(): ChatMessage | undefined {
    return this.answers.at(-1);
  }

  /** Whether some call is at work, although others may wait. */
  get isBusy(): boolean {
    return [...this.parts.values()].some(
      ({ part }) => part.type === 'tool' && part.state === 'running',
    );
  }

  add(events: (RunEvent | ModelDelta)[]): void {
    for (const event of events) {
      if (!('seq' in event)) this.hear(event.data);
      else this.take((this.at = event) as KnownEvent);
    }
    if (this.hasEnded || events.every((event) => !('seq' in event))) return;
    const all = this.answers.flatMap(({ parts }) => parts);
    for (const message of this.answers) {
      const isLatest = message === this.latest;
      if ((isLatest ? all : message.parts).some(isHeld)) message.status = 'waiting';
      else message.status = isLatest || message.parts.some(isOpen) ? 'running' : 'completed';
    }
  }

  private take(event: KnownEvent): void {
    const { type, data } = event;
    switch (type) {
      case 'run.started':
        return this.start(data);
      case 'thread.left':
        return void (this.isAside = true);
      case 'thread.waiting':
        if (!this.isAside) return;
        this.turns.push([]);
        return void this.beginAnswer();
      case 'model.requested':
        return void (this.openCall = data.modelCallId);
      case 'model.answered':
        this.write('reasoning', thoughtsIdOf(data.modelCallId), data.reasoning);
        this.write('text', data.modelCallId, data.text);
        this.hasSpoken = data.text !== '' && data.calls.length === 0;
        return data.calls.forEach((call) => this.change(call, { state: 'running' }));
      case 'model.failed':
        // The next model starts again. What was stopped stays as its user saw it.
        this.write('reasoning', thoughtsIdOf(data.modelCallId), '');
        return this.write('text', data.modelCallId, this.isStopping ? data.text : '');
      case 'tool.deferred':
        return this.change(data, { state: 'queued' });
      case 'limit.requested':
      case 'tool.requested':
        return this.change(data, { state: 'running', ...argumentsIn(data) });
      case 'tool.retrying':
        return this.change(data, { state: 'running' });
      case 'tool.progress':
        return this.change(data, { progress: data.progress });
      case 'approval.requested':
      case 'tool.later':
      case 'tool.outcome_unknown':
        return this.change(data, { state: 'waiting', ...argumentsIn(data) });
      case 'approval.closed':
        return this.change(data, {
          state: 'running',
          ...('isChanged' in data && data.isChanged ? { arguments: undefined } : {}),
        });
      case 'confirmation.requested':
      case 'wait.began':
        return this.wait(data.callId, data);
      case 'confirmation.closed':
        return this.closeConfirmation(data.callId, data.questionId, data.isConfirmed);
      case 'child.noticed':
        return this.below(data, data.waits);
      case 'tool.finished':
        return this.finish(data);
      case 'run.stopping':
        return void (this.isStopping = true);
      case 'run.completed':
        if (!this.hasSpoken && data.output !== null)
          this.write('text', 'output', asText(data.output));
        return this.end({ status: 'completed' });
      case 'run.failed':
        return this.end({ status: 'failed', error: data.error });
      case 'run.cancelled':
        return this.end({ status: 'cancelled' });
      default:
        return undefined;
    }
  }

  private start({ input, messageId, isImport, resumedFrom }: EventOf<'run.started'>['data']): void {
    if (isImport) {
      this.hasEnded = true;
      for (const [i, { role, text }] of (input as ImportedMessage[]).entries())
        this.say(role, `${this.runId}:imported:${i}`, [{ type: 'text', id: 'text', text }]);
      return;
    }
    const files = filesIn(input).map(
      ({ id = '', $file: mediaType, name, bytes = 0 }): MessagePart => ({
        type: 'file',
        id,
        mediaType,
        name,
        bytes,
      }),
    );
    const text = wordsOf(input);
    if (!resumedFrom)
      this.say('user', messageId ?? this.runId, [
        ...files,
        ...(text ? [{ type: 'text', id: 'text', text } as const] : []),
      ]);
    this.beginAnswer();
  }

  private say(role: ChatMessage['role'], id: string, parts: MessagePart[]): ChatMessage {
    const status = role === 'assistant' ? ({ status: 'completed' } as const) : {};
    const message = { id, role, runId: this.runId, createdAt: this.at.at, parts, ...status };
    this.turns.at(-1)?.push(message);
    return message;
  }

  private beginAnswer(): ChatMessage {
    const message = this.say('assistant', `${this.runId}:${this.answers.length + 1}`, []);
    this.answers.push(message);
    return message;
  }

  /** The part with that id, which is added to the latest answer if it is new. */
  private partOf<Part extends MessagePart>(fresh: Part): Part {
    const known = this.parts.get(fresh.id);
    if (known) return known.part as Part;
    const message = this.latest ?? this.beginAnswer();
    message.parts.push(fresh);
    this.parts.set(fresh.id, { part: fresh, message });
    return fresh;
  }

  private remove(id: string): void {
    const { part, message } = this.parts.get(id) ?? {};
    if (message) message.parts = message.parts.filter((one) => one !== part);
    this.parts.delete(id);
  }

  private hear({ modelCallId: id, text }: ModelDelta['data']): void {
    const type = id === this.openCall ? 'text' : 'reasoning';
    this.partOf<MessagePart & { text: string }>({ type, id, text: '', isOpen: true }).text += text;
  }

  private write(type: 'text' | 'reasoning', id: string, text: string | undefined): void {
    if (text) Object.assign(this.partOf({ type, id, text }), { text, isOpen: undefined });
    else this.remove(id);
  }

  /** Belay's own tools show only when they hold the answer up. */
  private change({ callId: id, tool = '' }: OfCall, changes: Partial<ToolPart>): void {
    const isHidden =
      tool.startsWith('belay_') && changes.state !== 'waiting' && changes.state !== 'confirming';
    if (!id || (this.parts.has(id) ? this.parts.get(id)?.part.type !== 'tool' : isHidden)) return;
    Object.assign(this.partOf<ToolPart>({ type: 'tool', id, tool, state: 'running' }), changes);
  }

  private wait(callId: string, { kind, tool, questionId: id = '', until, ...wait }: Wait): void {
    const { question = '', schema } = wait;
    if (kind === 'question') this.partOf({ type: 'question', id, question, schema, isOpen: true });
    else if (kind === 'confirmation')
      this.change(
        { callId, tool },
        { state: 'confirming', arguments: wait.arguments, confirmation: { id, until } },
      );
    else if (kind !== 'sleep' || Date.parse(until ?? '') - Date.parse(this.at.at) > SHORT_SLEEP_MS)
      this.change({ callId, tool }, { state: 'waiting' });
  }

  private closeConfirmation(callId: string, id: string, isConfirmed: boolean | undefined): void {
    const { part, message } = this.parts.get(callId) ?? {};
    if (part?.type !== 'tool' || !message) return;
    Object.assign(part, { state: 'running', confirmation: { id, isConfirmed } });
    this.sequels.set(id, message);
  }

  private closeQuestion(question: Question, answer?: { text: string }): void {
    question.isOpen = false;
    if (this.isStopping) return;
    if (answer)
      this.say('user', `${question.id}:answer`, [{ type: 'text', id: 'text', ...answer }]);
    this.sequels.set(question.id, this.beginAnswer());
  }

  /** A parent hears what its team waits for, and not what was answered. */
  private below(call: Required<OfCall>, waits: Wait[]): void {
    const asked = waits.filter(({ questionId }) => questionId);
    const ids = asked.map(({ questionId = '' }) => questionId);
    for (const id of this.askedBelow.get(call.callId)?.filter((one) => !ids.includes(one)) ?? []) {
      const { part, message } = this.parts.get(id) ?? {};
      if (part?.type === 'question') this.closeQuestion(part);
      else if (message) {
        this.remove(id);
        this.sequels.set(id, message);
      }
    }
    this.askedBelow.set(call.callId, ids);
    for (const wait of asked) this.wait(wait.questionId ?? '', wait);
    const isWaiting = waits.some(({ kind }) => OF_STAFF.includes(kind));
    this.change(call, { state: isWaiting ? 'waiting' : ids.length > 0 ? 'queued' : 'running' });
  }

  private finish(data: EventOf<'tool.finished'>['data'] & { sources?: Source[] }): void {
    const { callId, result, error, sources = [] } = data;
    if (this.askedBelow.has(callId)) this.below(data, []);
    for (const source of sources)
      this.partOf({
        type: 'source',
        id: [source.collection, source.document, source.chunk].join('/'),
        ...source,
      });
    const { part } = this.parts.get(callId) ?? {};
    if (part?.type === 'question')
      return this.closeQuestion(part, error ? undefined : { text: asText(result) });
    // The model mends these by itself.
    if (error?.code === 'invalid_arguments' || error?.code === 'unknown_tool')
      return this.remove(callId);
    const isDeclined = part?.type === 'tool' && part.confirmation?.isConfirmed === false;
    const state = isDeclined ? 'declined' : error ? 'failed' : 'succeeded';
    this.change(data, { state, result, error: error?.message });
  }

  private end(ending: Pick<ChatMessage, 'status' | 'error'>): void {
    if (this.hasEnded && !ending.error) return;
    this.hasEnded = true;
    for (const { part } of this.parts.values()) {
      if (part.type === 'tool' && isOpen(part))
        Object.assign(part, { state: 'failed', error: 'This was stopped before it ran.' });
      if ('isOpen' in part && part.isOpen) part.isOpen = false;
    }
    for (const message of this.answers) message.status = 'completed';
    Object.assign(this.latest ?? this.beginAnswer(), ending);
  }
}

/** Those that were confirmed stay, where the agent shows none. */
const argumentsIn = (data: object): Pick<ToolPart, 'arguments'> =>
  'arguments' in data && data.arguments
    ? { arguments: data.arguments as ToolPart['arguments'] }
    : {};
