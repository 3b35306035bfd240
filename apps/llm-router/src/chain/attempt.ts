import type { Traffic } from '@belay/config';
import type { Clock } from '@belay/durable';
import {
  type Completion,
  type Listener,
  type Prompt,
  type Provider,
  ProviderFailure,
} from '../providers/provider.ts';
import { MAX_CALLS_IN_ANSWER, tooLarge } from '../providers/reply-body.ts';
import type { ReplyRoom } from './call-memory.ts';

/** Keeps an answer within what a topic and a run's journal take. No output limit comes near. */
const MAX_ANSWER_CHARACTERS = 4_000_000;

export interface Terms {
  deadlines: Pick<Traffic, 'timeoutSeconds' | 'firstTokenSeconds' | 'idleSeconds'> & {
    stream?: boolean;
  };
  activeMsLeft: number;
  /** Aborts when the run withdraws the call. */
  signal: AbortSignal;
  onText(text: string): void;
  onThought?: Listener['onThought'];
  room: ReplyRoom;
  /** Hears how long the reply was left unread for want of room. No deadline counts that time. */
  onWaited(ms: number): void;
}

/** The run ended the attempt, so the model may not be at fault. */
export class Stopped {
  constructor(
    readonly cause: 'withdrawn' | 'out_of_time',
    readonly said: string,
    readonly wasSilent: boolean,
  ) {}
}

/** One request under deadlines of our own, because the SDKs' timeouts do not cover a stalled stream. */
export async function attempt(
  provider: Provider,
  prompt: Prompt,
  clock: Clock,
  { deadlines, activeMsLeft, signal, onText, onThought, room, onWaited }: Terms,
): Promise<Completion | ProviderFailure | Stopped> {
  const { timeoutSeconds, firstTokenSeconds, idleSeconds, stream = true } = deadlines;
  const controller = new AbortController();
  let start = clock.steady();
  let heardAt: number | undefined;
  let isThinking = false;
  let said = '';
  let characters = 0;
  let ending: ProviderFailure | Stopped | undefined;

  const end = (why: ProviderFailure | Stopped): void => {
    ending ??= why;
    controller.abort();
  };
  const lose = (message: string): void => end(new ProviderFailure('lost', message));
  const stop = (cause: Stopped['cause']): void =>
    end(new Stopped(cause, said, heardAt === undefined));
  const withdraw = (): void => stop('withdrawn');

  // One timer, which looks at all the deadlines when it rings, costs less than one for each token.
  let cancelTimer = (): void => undefined;
  function watch(): void {
    const silence =
      heardAt === undefined ? start + firstTokenSeconds * 1000 : heardAt + idleSeconds * 1000;
    const total = start + timeoutSeconds * 1000;
    const own = start + activeMsLeft;
    const wait = Math.min(stream && !isThinking ? silence : Infinity, total, own) - clock.steady();
    cancelTimer();
    if (wait > 0) cancelTimer = clock.after(wait, watch);
    else if (clock.steady() >= total) lose(`No whole answer in ${timeoutSeconds} s.`);
    else if (clock.steady() >= own) stop('out_of_time');
    else if (heardAt === undefined) lose(`No first token in ${firstTokenSeconds} s.`);
    else lose(`The stream was silent for ${idleSeconds} s.`);
  }
  function onWork(text: string): void {
    const wasUnwatched = heardAt === undefined || isThinking;
    [heardAt, isThinking] = [clock.steady(), false];
    if (wasUnwatched) watch();
    if ((characters += text.length) > MAX_ANSWER_CHARACTERS) end(tooLarge());
  }
  function onBytes(bytes: number): Promise<void> | undefined {
    const waiting = room.growTo(bytes + characters, controller.signal);
    if (!waiting) return undefined;
    const since = clock.steady();
    cancelTimer();
    return waiting.finally(() => {
      const ms = clock.steady() - since;
      start += ms;
      if (heardAt !== undefined) heardAt += ms;
      onWaited(ms);
      watch();
    });
  }

  watch();
  signal.addEventListener('abort', withdraw);
  try {
    const completion = await provider.complete(prompt, {
      signal: controller.signal,
      onWork,
      onBytes,
      onThought,
      onThinking: () => void ([heardAt, isThinking] = [clock.steady(), true]),
      onText(text) {
        onWork(text);
        if (ending) return;
        said += text;
        onText(text);
      },
    });
    const { answer } = completion;
    const isTooLarge =
      answer.calls.length > MAX_CALLS_IN_ANSWER ||
      JSON.stringify(answer).length > MAX_ANSWER_CHARACTERS;
    return isTooLarge ? tooLarge() : completion;
  } catch (error) {
    if (ending) return ending;
    if (error instanceof ProviderFailure) return error;
    throw error;
  } finally {
    cancelTimer();
    signal.removeEventListener('abort', withdraw);
  }
}
