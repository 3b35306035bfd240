import { placeSpan, traceparentOf } from '@belay/telemetry';
import type { ActiveRun, RunState, Turn } from '../state.ts';

/** What the run asks for lies in its present turn, if it has one. */
export const traceparentIn = (run: RunState): string =>
  traceparentOf((!run.ending && run.turn?.place) || run.head.span);

/** A turn lasts from the first request for a model's answer to the first for the next. */
export function turnAt({ turn, turns, head }: ActiveRun, now: number): Turn {
  const number = turns + 1;
  if (turn?.number === number) return turn;
  const place = placeSpan(traceparentOf(head.span), `${head.span.spanId} turn ${number}`);
  return { number, place, since: now };
}
