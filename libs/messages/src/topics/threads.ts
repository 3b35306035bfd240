import { z } from 'zod';
import { WhenBusy } from '../api/threads.ts';
import { JsonObject } from '../parsing.ts';
import { CommandRef } from './command.ts';
import { Amount } from './model-calls.ts';

/** Where a thread's conversation has got to. */
export const History = z.object({
  /** Of its latest chapter. */
  hash: z.string().nullable(),
  tokenBound: z.int(),
  /** Calls are named by their turn, and no name may come twice in a prompt. */
  turns: z.int(),
  /** The run that began the latest chapter. Its resumptions write that chapter anew. */
  author: z.string().optional(),
  isMasked: z.boolean(),
  /** The chapters that prompts still hold, oldest first, in the groups that they can be dropped in. */
  parts: z.array(z.object({ chapters: z.int(), tokenBound: z.int() })).optional(),
  /** Present once something has been compacted away. */
  cut: z.object({ summary: z.string().optional() }).optional(),
});
export type History = z.infer<typeof History>;

/** A blob of a run, with the placeholders that it added to its thread and the blob before. */
export const VaultRef = z.object({ runId: z.string(), hash: z.string() });
export type VaultRef = z.infer<typeof VaultRef>;

/** One of a run's turns on its thread. A run that has stepped aside has several, counted from 0. */
export const TurnRef = z.object({ runId: z.string(), nth: z.int() });
export type TurnRef = z.infer<typeof TurnRef>;

/** What goes from one run of a thread to the next. */
export const Memory = z.object({
  history: History,
  spent: Amount,
  vaultRef: VaultRef.optional(),
  /** Without a `vaultRef`, this and `sent` hold the placeholders themselves. */
  vault: JsonObject,
  /** By party, the placeholders of what each has sent. */
  sent: z.record(z.string(), z.array(z.string())).optional(),
  excerpts: z.record(z.string(), z.object({ runId: z.string(), seq: z.int() })),
  state: JsonObject.optional(),
  /** The conversation's latest turn. The memory which that began with names the one before. */
  last: TurnRef.optional(),
  /** The digests of the calls that runs have stepped aside with. */
  waiting: z.array(z.string()).optional(),
});
export type Memory = z.infer<typeof Memory>;

const OfThread = CommandRef.extend({ threadId: z.string() });

export const ThreadJoin = OfThread.extend({
  type: z.literal('thread.join'),
  agent: z.string(),
  whenBusy: WhenBusy,
  stateName: z.string().optional(),
  /** Stands for the run's user, or for its having none. */
  party: z.string().optional(),
  isShared: z.boolean().optional(),
  isChat: z.boolean().optional(),
  nth: z.int().optional(),
  /** For the list of threads. `userKey` is a digest. */
  title: z.string().optional(),
  userKey: z.string().optional(),
});
export type ThreadJoin = z.infer<typeof ThreadJoin>;

/** The run has ended, or steps `aside`. `number` is that of the turn that it had, if it had one. */
export const ThreadLeave = OfThread.extend({
  type: z.literal('thread.leave'),
  number: z.int().optional(),
  memory: Memory.optional(),
  aside: z.object({ nth: z.int(), digests: z.array(z.string()) }).optional(),
});
export type ThreadLeave = z.infer<typeof ThreadLeave>;

export const ThreadGranted = CommandRef.extend({
  type: z.literal('thread.granted'),
  number: z.int(),
  memory: Memory,
});
export type ThreadGranted = z.infer<typeof ThreadGranted>;

/** To the run that has the turn `number`: a later one interrupts it, or would pass it. */
export const ThreadWanted = CommandRef.extend({
  type: z.literal('thread.wanted'),
  number: z.int(),
  interrupter: z.string().optional(),
});
export type ThreadWanted = z.infer<typeof ThreadWanted>;

export const ThreadRefused = CommandRef.extend({
  type: z.literal('thread.refused'),
  message: z.string(),
  /** Otherwise it is busy. */
  isOfAnother: z.boolean().optional(),
});
export type ThreadRefused = z.infer<typeof ThreadRefused>;
