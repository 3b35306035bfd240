import type { Settings } from '@belay/access';
import { objectionTo } from './hand-out.ts';
import { close } from './moves.ts';
import type { OpenCall, ToolCall } from './state.ts';

/** An outside agent runs this call itself. It passes here only to meet the tenant's rules and count against its limits. */
export function counted(call: OpenCall, settings: Settings, now: number): ToolCall {
  return close(call, objectionTo(call, settings) ?? { kind: 'succeeded', result: null }, now);
}

/** The knowledge service takes each call once however often it is sent, so it needs no lease. */
export function referred(call: OpenCall, settings: Settings, now: number): ToolCall {
  const objection = objectionTo(call, settings);
  if (objection) return close(call, objection, now);
  return { ...call, phase: { at: 'referred' }, attempts: call.attempts + 1 };
}
