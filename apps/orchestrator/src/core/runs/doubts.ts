import type { Requirement } from '@belay/messages';
import { isBuiltIn } from '../../agents/tools/built-in-tools.ts';
import { isHarmlessTwice, type PinnedTool } from '../../agents/tools/pinned.ts';
import { isOwnStep, isReadingStep } from '../machine/body/own-steps.ts';
import type { ActiveRun } from '../machine/state.ts';
import { bypassedEffectOf } from '../machine/tools/earlier-tries.ts';
import { ANY_TOOL, digestsOf, ofOtherWork, overlap } from '../machine/tools/effects.ts';
import type { Arguments } from '../machine/tools/verdicts.ts';

export const FORK_RULE = 'fork';

/** Why a person must decide on a call that another run may have made already. */
export function doubtAbout(
  run: ActiveRun,
  tool: PinnedTool,
  args: Arguments,
): Requirement | undefined {
  if (isReadingStep(run, tool.name, args)) return undefined;
  return (
    doubtOfAFork(run, tool) ?? doubtOfARetry(run, tool, args) ?? doubtOfASibling(run, tool, args)
  );
}

const doubt = (reason: string): Requirement => ({
  id: 'fork',
  source: 'agent',
  rule: FORK_RULE,
  reason,
  expiresInSeconds: 1800,
});

/** Another model would word the same refund a little differently, and so pay it twice. */
function doubtOfAFork({ teamEffects, head }: ActiveRun, tool: PinnedTool): Requirement | undefined {
  if (isHarmlessTwice(tool) || tool.kind === 'agent') return undefined;
  const names = isBuiltIn(tool) ? [tool.name] : [tool.name, ANY_TOOL];
  const effect = teamEffects?.settled.find((one) => one.isOfFork && names.includes(one.tool));
  if (!effect) return undefined;
  const deed =
    effect.tool === ANY_TOOL
      ? 'was still open when this fork began, and may make this call too'
      : 'has called this tool, with other arguments';
  const reason = `The run ${effect.source.runId}, which does the same work, ${deed}.`;
  // A user who edits a message knows whether they mean a second call.
  const isOfUser = (head.thread?.isChat && head.user !== undefined) || undefined;
  return { ...doubt(reason), isOfUser };
}

/** A body's own steps are known by their names, which another try keeps. */
function doubtOfARetry(run: ActiveRun, tool: PinnedTool, args: Arguments): Requirement | undefined {
  if (isHarmlessTwice(tool) || isOwnStep(run, tool.name)) return undefined;
  const effect = bypassedEffectOf(run, tool.name, args);
  if (!effect) return undefined;
  const reason = `The run ${effect.source.runId}, an earlier try of this workflow, has called this tool, with other arguments.`;
  return doubt(reason);
}

/** Only a person knows whether this child takes over from the one that failed, or has work of its own. */
function doubtOfASibling(
  run: ActiveRun,
  tool: PinnedTool,
  args: Arguments,
): Requirement | undefined {
  const others = ofOtherWork(run);
  const own = others.length > 0 ? digestsOf(run, tool.name, args) : [];
  const effect = others.find(({ digests }) => overlap(digests, own));
  if (!effect) return undefined;
  const reason = `The run ${effect.source.runId}, which had other work and failed, has made this very call.`;
  return doubt(reason);
}
