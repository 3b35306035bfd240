import type { Approval } from '@belay/messages';
import type { Connection } from '../connection.ts';
import { counted } from '../terminal/formats.ts';

/** Who must still agree, for each rule that asks for more than any one approver. */
export function stillNeeded({ requirements }: Approval): string[] {
  return requirements
    .filter(({ missing, approvers, quorum = 1 }) => missing > 0 && (approvers || quorum > 1))
    .map(
      ({ missing, approvers, rule }) =>
        `${counted(missing, 'approval')}${approvers ? ` from ${approvers.join(' or ')}` : ''}, for ${rule}`,
    );
}

/** The agents that a child's call came down through. */
export const agentChainOf = ({ via, agent }: Approval): string | undefined =>
  via && [...via.map((above) => above.agent), agent].join(' → ');

export function commandsToDecide(
  { command }: Connection,
  { id, kind, digest, proposedArguments }: Approval,
): string[] {
  const ways =
    kind === 'tool_call'
      ? [`approve ${id}`, `reject ${id} --reason TEXT`, `modify ${id} --arguments JSON`]
      : [
          `resolve ${id} --succeeded JSON`,
          `resolve ${id} --failed REASON`,
          `resolve ${id} --retry`,
        ];
  return ways.map((way) =>
    command(`approvals ${way}${proposedArguments ? ` --digest ${digest}` : ''}`),
  );
}
