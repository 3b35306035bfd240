import type { OwnCall } from '../events.ts';
import type { Call, Trail } from '../state.ts';

export const NO_TRAIL: Trail = {
  proposed: null,
  rules: [],
  approvers: [],
  approvals: 0,
  isModified: false,
};

export function withOwnCalls(
  open: Call[],
  added: (OwnCall & { nth?: number })[],
  activeAt: number,
): Call[] {
  const calls = added.map(({ id, tool, key, isOfCode, nth, arguments: unjudged }): Call => ({
    id,
    ref: '',
    tool,
    key,
    isOfCode,
    nth,
    activeAt,
    trail: NO_TRAIL,
    phase: 'proposed',
    unjudged,
  }));
  return [...open, ...calls];
}
