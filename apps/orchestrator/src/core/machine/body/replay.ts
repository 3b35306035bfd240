import type { Outgoing } from '@belay/bus';
import type { ToolJob } from '@belay/messages';
import { withSealed } from '../model/transcript.ts';
import type { ActiveRun, Body } from '../state.ts';

// What a worker needs to bring a body to where its run is.

export const replayOf = ({ seed, count, at = 0, told }: Body): NonNullable<ToolJob['replay']> => ({
  seed,
  count,
  at,
  recent: told.rounds,
  previous: told.previous,
});

export const withSealedRounds = (run: ActiveRun, command: Outgoing): Outgoing =>
  run.body?.unsaved.length ? withSealed(run, run.body.unsaved, command) : command;
