import type { Actor, FieldError, HeldVersion, RunRequest } from '@belay/messages';
import { errorsAt } from '@belay/rules';
import { type Agent, habitOf } from './agent-machine.ts';

// Which version a run may have in place of the one that the rollout gives it.

const isRolledOut = ({ rollout }: Agent, version: number): boolean =>
  version === rollout.version || version === rollout.candidate?.version;

/** A program that starts again must undo no rollback, and no save that has replaced its own. */
export function holdOn(agent: Agent, version: number, by: Actor): HeldVersion | undefined {
  const isReplaced =
    version !== agent.rollout.version && habitOf(agent, by).versions.includes(version);
  if (isReplaced || agent.retired.includes(version)) return undefined;
  return { version, revision: agent.revision };
}

/** Undefined if the rollout decides. */
export function heldVersionOf(agent: Agent, held: HeldVersion | undefined): number | undefined {
  return held?.revision === agent.revision && !isRolledOut(agent, held.version)
    ? held.version
    : undefined;
}

/** Another version may lack a rule or a cap, so only those who could save it may choose it. */
export function checkCallersChoice(
  { rollout }: Agent,
  { agentVersion, held }: RunRequest,
): FieldError[] {
  const live = [
    rollout.version,
    ...(rollout.candidate?.percent ? [rollout.candidate.version] : []),
  ];
  return [
    ...errorsAt(
      'agentVersion',
      agentVersion !== undefined &&
        !live.includes(agentVersion) &&
        `Version ${agentVersion} is not live, and only a developer may run it. Remove this.`,
    ),
    ...errorsAt('held', held && 'Only a developer may choose the versions. Remove this.'),
  ];
}
