import { commandTo, type Outgoing } from '@belay/bus';
import { type ToolJob, YEAR_SECONDS } from '@belay/messages';
import type { ActiveRun, Body } from '../state.ts';
import { jobOf, type Sender } from '../tools/call-commands.ts';
import { replayOf, withSealedRounds } from './replay.ts';

const LEASE_SECONDS = 10;

export function bodyCommand(run: ActiveRun, sender: Sender): Outgoing[] {
  const { commandId: id } = run.body ?? {};
  if (!id) return [];
  const ref = { id, runId: run.id };
  if (run.stopping) return [commandTo('tools', sender, { type: 'tool.withdraw', ...ref })];
  const job: ToolJob = {
    ...jobOf(run, run.definition.body?.tool ?? ''),
    callId: id,
    arguments: {},
    idempotent: true,
    readOnly: true,
    leaseSeconds: LEASE_SECONDS,
    // Replaying is Belay's way of working, and none of the run's own time.
    activeMsLeft: YEAR_SECONDS * 1000,
    replay: { ...replayOf(run.body as Body), isBody: true },
  };
  return [withSealedRounds(run, commandTo('tools', sender, { type: 'tool.run', ...ref, job }))];
}
