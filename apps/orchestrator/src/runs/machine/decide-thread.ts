import type { ThreadGranted, ThreadRefused } from '@belay/messages';
import type { Course } from './course.ts';
import { openCalls } from './decide-calls.ts';
import { fail } from './moves.ts';
import { conflictWith } from './on-thread.ts';

export function onThreadReply(course: Course, reply: ThreadGranted | ThreadRefused): void {
  const { step } = course.run;
  if (step.at !== 'thread') return;
  if (reply.type === 'thread.refused')
    return course.add(fail(reply.isOfAnother ? 'thread_conflict' : 'thread_busy', reply.message));
  const { number, memory } = reply;
  const conflict = conflictWith(course.run, memory.history);
  if (conflict) return course.add(fail('thread_conflict', conflict));
  course.add({ type: 'thread.entered', number, memory });
  openCalls(course, step.verdicts);
}
