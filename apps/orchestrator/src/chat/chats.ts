import { requireAgent } from '@belay/access';
import { deriveId } from '@belay/durable';
import { disconnectSignal } from '@belay/http';
import {
  answerIn,
  BelayError,
  type Caller,
  endUserOf,
  Id,
  validationFailed,
  type Wait,
} from '@belay/messages';
import { Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { ActiveRun, RunState } from '../core/machine/state.ts';
import { waitsForOthers } from '../core/machine/thread/stepping-aside.ts';
import { statusOf, waitsOf } from '../core/runs/run-view.ts';
import { Runs } from '../core/runs/runs.ts';
import { Starts } from '../core/runs/starts.ts';
import { Waits } from '../core/runs/waits.ts';
import type { ThreadRow } from '../core/threads/thread-machine.ts';
import { Threads } from '../core/threads/threads.ts';
import { openRunsOf } from './open-runs.ts';
import type { ChatRequest } from './protocol.ts';
import { Rewinds } from './rewinds.ts';

type Message = NonNullable<ChatRequest['message']>;

/** Which of a run's answers to stream: its first, its latest, or the one that goes on from a question. */
export interface Subject {
  run: RunState;
  answer: 'first' | 'latest' | { after: string };
}

/** Turns what a browser sends into the starts, answers and cancels of ordinary runs. */
@Injectable()
export class Chats {
  constructor(
    private readonly runs: Runs,
    private readonly threads: Threads,
    private readonly starts: Starts,
    private readonly waits: Waits,
    private readonly rewinds: Rewinds,
  ) {}

  async take(
    caller: Caller,
    agent: string,
    request: ChatRequest,
    reply: FastifyReply,
  ): Promise<Subject> {
    const { threadId, message, answers } = request;
    const { thread, open } = await this.look(caller, agent, threadId);
    const answered = await this.answer(caller, open, answers, message !== undefined);
    if (message) {
      const left = answered ? await openRunsOf(this.runs, thread) : open;
      return this.say(caller, agent, threadId, message, { thread, open: left, reply });
    }
    if (answered) return answered;
    const id =
      (currentOf(open) ?? open.at(-1))?.id ??
      thread?.line.at(-1)?.runId ??
      thread?.memory.last?.runId;
    if (id) return { run: await this.runs.get(caller, id), answer: 'latest' };
    throw validationFailed([{ path: 'messages', message: 'End with a message of the role user.' }]);
  }

  /** Undefined if no answer is on its way. */
  async resume(caller: Caller, agent: string, threadId: string): Promise<Subject | undefined> {
    const run = currentOf((await this.look(caller, agent, threadId)).open);
    return run && { run, answer: 'latest' };
  }

  /** The last in line goes first, so that none is given the thread meanwhile. */
  async stop(caller: Caller, agent: string, threadId: string): Promise<string[]> {
    const { open } = await this.look(caller, agent, threadId);
    const ids = open.filter((run) => !run.absence && !waitsForOthers(run)).map(({ id }) => id);
    for (const id of ids.toReversed()) await this.runs.cancel(caller, id);
    return ids;
  }

  private async look(caller: Caller, agent: string, threadId: string) {
    requireAgent(caller, agent);
    const thread = await this.threads.admitted(caller, threadId, endUserOf(caller), true);
    return { thread, open: await openRunsOf(this.runs, thread) };
  }

  /** One that is no longer open is passed over, and the stream then shows what became of it. */
  private async answer(
    caller: Caller,
    open: ActiveRun[],
    answers: ChatRequest['answers'],
    goesOn: boolean,
  ): Promise<Subject | undefined> {
    let subject: Subject | undefined;
    for (const { questionId, answer: given } of answers) {
      const isAsked = (wait: Wait): boolean => wait.questionId === questionId;
      const run = open.find((one) => waitsOf(one).some(isAsked));
      if (!run) continue;
      const answer = waitsOf(run).find(isAsked)?.kind === 'confirmation' ? given === true : given;
      // A user who moves on wants no reply to having said no.
      if (
        answer === undefined ||
        answer === null ||
        (goesOn && given === undefined && !waitsForOthers(run))
      ) {
        subject = { run: await this.runs.cancel(caller, run.id), answer: 'latest' };
        continue;
      }
      await this.waits.answer(caller, run.id, { questionId, answer }).catch((error: unknown) => {
        if (!(error instanceof BelayError && error.code === 'conflict')) throw error;
      });
      subject = { run, answer: { after: questionId } };
    }
    return subject;
  }

  private async say(
    caller: Caller,
    agent: string,
    threadId: string,
    message: Message,
    { thread, open, reply }: { thread?: ThreadRow; open: ActiveRun[]; reply: FastifyReply },
  ): Promise<Subject> {
    const { id: messageId, text, files, replaces } = message;
    if (!text.trim() && files.length === 0)
      throw validationFailed([
        { path: 'messages', message: 'The newest is empty. Give text or a file.' },
      ]);
    // So a request that is sent again finds its run.
    const firstId = deriveId('chat', threadId, endUserOf(caller) ?? '', messageId);
    const earlier = thread && (await this.runs.host.read({ tenant: caller.tenant, id: firstId }));
    const said = deriveId('said', text, files.length);
    const isItsOwn = (run: ActiveRun): boolean =>
      run.head.thread?.messageId === messageId && run.head.thread.said === said;
    const same = replaces === 'unlessOpen' ? open.find(isItsOwn) : undefined;
    if (same) return { run: same, answer: 'latest' };
    if (earlier && !replaces) return { run: await this.runs.get(caller, firstId), answer: 'first' };

    const isKnown = earlier ?? (thread && replaces && (await this.isRunOf(thread, messageId)));
    const rewound =
      thread && isKnown
        ? await this.rewinds.to(caller, thread, messageId, open, disconnectSignal(reply))
        : undefined;
    const answered = rewound ? undefined : await this.answerWith(caller, open, message);
    if (answered) return answered;

    const input = files.length > 0 ? { text, files } : text;
    const request = { agent, input, threadId, id: earlier ? undefined : firstId };
    const { run } = await this.starts.start(caller, request, reply, {
      ...rewound,
      thread: { isChat: true, messageId, said },
    });
    return { run, answer: 'first' };
  }

  /** A message that came by another way has its run's id. */
  private async isRunOf({ tenant, id }: ThreadRow, messageId: string): Promise<boolean> {
    if (!Id.safeParse(messageId).success) return false;
    return (await this.runs.host.read({ tenant, id: messageId }))?.head.thread?.id === id;
  }

  /** A message answers the question that is open, if there is one. */
  private async answerWith(
    caller: Caller,
    open: ActiveRun[],
    { id, text, files }: Message,
  ): Promise<Subject | undefined> {
    const mark = deriveId('answer', id);
    const repeated = open.find(({ heard }) => heard?.includes(mark));
    if (repeated) return { run: repeated, answer: 'latest' };
    for (const run of files.length > 0 ? [] : open) {
      const wait = waitsOf(run).find(({ kind }) => kind === 'question');
      if (!wait?.questionId) continue;
      const { questionId } = wait;
      await this.waits.answer(caller, run.id, { questionId, answer: answerIn(text, wait) }, mark);
      return { run, answer: { after: questionId } };
    }
    return undefined;
  }
}

/** The run that is answering, or else the one that has the thread and waits. */
const currentOf = (open: ActiveRun[]): ActiveRun | undefined =>
  open.find((run) => statusOf(run) === 'running') ?? open.find((run) => !run.absence);
