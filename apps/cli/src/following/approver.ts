import type { Approval } from '@belay/messages';
import type { Connection } from '../connection.ts';
import { failureOf } from '../failures.ts';
import { factLines } from '../terminal/table.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { oneLine, styled } from '../terminal/text.ts';
import { commandsToDecide, agentChainOf, stillNeeded } from './approval-text.ts';
import { askAbout } from './questions.ts';

const APPEARS_WITHIN_SECONDS = 60;

function describe(terminal: Terminal, approval: Approval): void {
  const { kind, tool, reason } = approval;
  terminal.note(
    styled(
      'yellow',
      oneLine(
        kind === 'tool_call'
          ? `${tool} needs approval`
          : `The result of ${tool} was lost. It may have taken effect.`,
      ),
    ),
  );
  const facts = {
    Arguments: JSON.stringify(approval.arguments),
    From: agentChainOf(approval),
    Why: reason,
    Needs: stillNeeded(approval),
  };
  for (const line of factLines(facts)) terminal.note('  ', ...line);
}

/** Gives the approval as the person leaves it. */
async function askUntilTaken(
  terminal: Terminal,
  connection: Connection,
  approval: Approval,
  signal: AbortSignal,
): Promise<Approval> {
  const { id, digest } = approval;
  try {
    const decision = await askAbout(terminal, approval, signal);
    return decision ? await connection.belay.decide(id, { ...decision, digest }) : approval;
  } catch (error) {
    const failure = failureOf(error);
    terminal.report(failure);
    if (!['usage', 'invalid', 'conflict'].includes(failure.code)) return approval;
    // Somebody may have decided or changed it meanwhile.
    const now = await connection.belay.approval(id, { signal });
    if (now.status !== 'pending') return now;
    if (now.digest !== digest) describe(terminal, now);
    return askUntilTaken(terminal, connection, now, signal);
  }
}

/** Asks at the terminal, or else says how to decide from elsewhere. `signal` aborts once it is closed. */
export async function attendTo(
  terminal: Terminal,
  connection: Connection,
  id: string,
  signal: AbortSignal,
): Promise<void> {
  let approval: Approval;
  try {
    approval = await connection.belay.approval(id, { waitSeconds: APPEARS_WITHIN_SECONDS, signal });
    if (approval.status !== 'pending') return;
    describe(terminal, approval);
    if (terminal.canAsk) approval = await askUntilTaken(terminal, connection, approval, signal);
  } catch (error) {
    if (signal.aborted) return;
    // A caller's key starts runs and reads no approvals.
    const advice = `An approver can see it with: ${connection.command(`approvals show ${id}`)}`;
    const why = failureOf(error);
    return terminal.alert(
      { waitingFor: { id } },
      why.code === 'denied' ? 'A call needs approval.' : why.message,
      ` ${advice}`,
    );
  }
  if (approval.status !== 'pending' || signal.aborted) return;
  const commands = commandsToDecide(connection, approval);
  terminal.alert(
    { waitingFor: approval },
    ['Waiting for a decision. Give one from another terminal:', ...commands].join('\n  '),
  );
}
