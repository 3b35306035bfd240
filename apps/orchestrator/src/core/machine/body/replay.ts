import type { Outgoing } from '@belay/bus';
import type { ToolJob } from '@belay/messages';
import type { ActiveRun, Body } from '../state.ts';

// What a worker needs to bring a body to where its run is.

export const replayOf = ({ seed, count, at = 0, told }: Body): NonNullable<ToolJob['replay']> => ({
  seed,
  count,
  at,
  recent: told.rounds,
  previous: told.previous,
});

export function withSealedRounds(
  { body, tenant, id: owner }: ActiveRun,
  command: Outgoing,
): Outgoing {
  if (!body?.unsaved.length) return command;
  return { ...command, blobs: body.unsaved.map((blob) => ({ tenant, owner, ...blob })) };
}
