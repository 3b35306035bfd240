import type { Effect } from '@belay/messages';
import { isBuiltIn } from '../../../agents/tools/built-in-tools.ts';
import { isHarmlessTwice, type PinnedTool } from '../../../agents/tools/pinned.ts';
import { isReadingStep } from '../body/own-steps.ts';
import { type ActiveRun, type Call, type CallHead, callsOf, isFromModel } from '../state.ts';
import {
  digestsOf,
  overlap,
  pinnedOf,
  settledEffectOf,
  stateDigestOf,
  toolDigestOf,
} from './effects.ts';

// When a call is one that has been made already.

/** A call as the gate knows it, which may be before it has an id. */
export type Proposal = Pick<CallHead, 'tool' | 'key' | 'isOfCode' | 'nth'>;

export interface Repeat {
  effect: Effect;
  /** Its caller reads an error. A fork, a strategy and code that is tried again get the result alone. */
  isAlreadyDone: boolean;
}

/** A model may repeat itself by mistake, also in code. A strategy means each of its calls. */
const isMeantOnce = (tool: PinnedTool, { key }: Proposal): boolean =>
  key === undefined && !isHarmlessTwice(tool) && !tool.repeatable;

function equalEffectsOf(run: ActiveRun, tool: PinnedTool, args: object): Effect[] {
  const own = digestsOf(run, tool.name, args);
  const isEqual = ({ digests, mayRepeat }: Effect): boolean => !mayRepeat && overlap(digests, own);
  const { settled = [], open = [] } = run.teamEffects ?? {};
  const isOfThisTool = ({ toolDigest }: Effect): boolean => toolDigest === toolDigestOf(tool);
  return [
    ...settled.filter((one) => isEqual(one) && (!one.isOfTeam || isOfThisTool(one))),
    ...open.filter((one) => isEqual(one) && isOfThisTool(one)),
    ...run.effects.filter(isEqual),
  ];
}

/** The earlier call that this one is equal to, whatever is then done about that. */
function firstOf(
  run: ActiveRun,
  tool: PinnedTool,
  call: Proposal,
  args: object,
): Effect | undefined {
  if (!isMeantOnce(tool, call)) return undefined;
  const equal = equalEffectsOf(run, tool, args);
  const state = equal.length > 0 ? stateDigestOf(run, tool) : undefined;
  return equal.find(({ stateDigest }) => stateDigest === state);
}

/** What a retry is answered with. A model that sees its own call of a repeatable tool means another. */
function retriedOf(
  run: ActiveRun,
  tool: PinnedTool,
  call: Proposal,
  args: object,
): Effect | undefined {
  const effect = settledEffectOf(run, call, args);
  return effect && tool.repeatable && isFromModel(call) && run.effects.includes(effect)
    ? undefined
    : effect;
}

/** Undefined if the call is to be made. */
export function repeatOf(
  run: ActiveRun,
  tool: PinnedTool,
  call: Proposal,
  args: object,
): Repeat | undefined {
  if (isReadingStep(run, tool.name, args)) return undefined;
  const retried = retriedOf(run, tool, call, args);
  if (retried?.isOfFork) return { effect: retried, isAlreadyDone: false };
  const isWaitOfCode = isBuiltIn(tool) && call.nth !== undefined;
  if (tool.readOnly || (tool.idempotent && !isWaitOfCode)) return undefined;
  if (retried) return { effect: retried, isAlreadyDone: isFromModel(call) };
  const effect = firstOf(run, tool, call, args);
  return effect && { effect, isAlreadyDone: true };
}

/** A tool that drops repeats by their key must know one when it comes. */
export function earlierKeyOf(
  run: ActiveRun,
  tool: PinnedTool,
  call: Proposal,
  args: object,
): string | undefined {
  if (!tool.idempotent) return undefined;
  return (retriedOf(run, tool, call, args) ?? firstOf(run, tool, call, args))?.idempotencyKey;
}

const isOpen = (call: Call): boolean =>
  call.phase === 'approval' ||
  call.phase === 'tool' ||
  (call.phase === 'proposed' && call.behind !== undefined);

export const isOpenForWorker = (run: ActiveRun, call: Call): boolean =>
  isOpen(call) && !pinnedOf(run, call.tool)?.kind;

/** The open call whose end will show whether this one is a repeat. */
export function blockerOf(run: ActiveRun, call: Call, args: object): Call | undefined {
  const tool = pinnedOf(run, call.tool);
  if (!tool || !isMeantOnce(tool, call)) return undefined;
  const calls = callsOf(run);
  const own = digestsOf(run, call.tool, args);
  const twin = calls.find(
    (one) =>
      one.tool === call.tool &&
      (one.phase === 'approval' || one.phase === 'tool') &&
      [one.arguments, one.trail.proposed ?? one.arguments].some((spelling) =>
        overlap(digestsOf(run, one.tool, spelling), own),
      ),
  );
  if (!run.state || tool.kind) return twin;
  // Any call before it may yet change the state that it is made on.
  const before = calls.slice(
    0,
    calls.findIndex(({ id }) => id === call.id),
  );
  const isDeferred = (one: Call): boolean => one.phase === 'proposed' && isOpen(one);
  return twin || before.some(isDeferred) || equalEffectsOf(run, tool, args).length > 0
    ? (before.findLast((one) => isOpenForWorker(run, one)) ?? twin)
    : undefined;
}

/** The calls that the gate has yet to judge, and can now. */
export function unjudgedOf(run: ActiveRun): (Call & { unjudged: string })[] {
  const calls = callsOf(run);
  return calls.filter(
    (call): call is Call & { unjudged: string } =>
      call.phase === 'proposed' &&
      call.unjudged !== undefined &&
      !(call.behind && calls.some((one) => one.id === call.behind && isOpen(one))),
  );
}
