import type { Pause, PauseRequest } from '@belay/messages';
import { connected } from '../connection.ts';
import { Failure } from '../exit.ts';
import { ago } from '../terminal/formats.ts';
import { printList } from '../terminal/lists.ts';

export function heldBy({ agent, tool }: Pause): string {
  return (
    [tool && `the tool ${tool}`, agent && `the agent ${agent}`].filter(Boolean).join(' of ') ||
    'everything'
  );
}

export const list = connected(async ({ belay, terminal }) => {
  printList(terminal, await belay.pauses(), 'Nothing is paused.', {
    pause: ({ id }) => id,
    holds: heldBy,
    set: ({ at }) => ago(at),
    by: ({ by }) => by.name,
    reason: ({ reason }) => reason,
  });
});

export const set = connected(
  async (
    { belay, terminal, command },
    { agent, tool, all, reason, force }: Omit<PauseRequest, 'tenant'> & { all?: true },
  ) => {
    if ((agent ?? tool ?? all) === undefined)
      throw new Failure('usage', 'Say what to pause, with --agent, --tool or --all.');
    const pause = await terminal.during('Pausing', () =>
      belay.pause({ agent, tool, tenant: all, reason, force }),
    );
    terminal.answer(pause, () => terminal.print(`Paused ${heldBy(pause)}.`));
    terminal.hint(`Lift it with: ${command(`pause lift ${pause.id}`)}`);
  },
);

export const lift = connected(async ({ belay, terminal }, _options: object, id: string) => {
  const pause = await belay.lift(id);
  terminal.answer(pause, () => terminal.print(`Lifted the pause of ${heldBy(pause)}.`));
});
