import { unless } from './actors.ts';
import type { Witness } from './invariants/facts.ts';
import { ANSWERS } from './invariants/waits.ts';
import { ADMIN } from './refund-story.ts';
import type { Stage } from './stage.ts';

/** Those who answer a run's questions, send it events and cancel parts of its team. They hear of each at once. */
export function outsidersOf(stage: Stage): Witness {
  const { world, fleet, history } = stage;
  const { trouble, plot } = stage.scenario;

  function after(pausesMs: number[], act: () => Promise<unknown>): void {
    const ms = world.pick(pausesMs);
    // Even a timer of no length would let the messages that are under way arrive first.
    (ms > 0 ? world.sleep(ms) : Promise.resolve())
      .then(act)
      .catch(unless('conflict'))
      .catch(world.fail);
  }

  /** Through the run that asks, or any above it. */
  async function answer(runId: string, questionId: string, answer: string): Promise<void> {
    const line = [runId, ...history.lineOf(runId).map((above) => above.runId)];
    // Only its parent's word can then end the child.
    if (line.some((id) => history.runs.get(id)?.isStopping)) return;
    const through = world.pick(line);
    await fleet.call('orchestrator', ({ waits }) =>
      waits.answer(ADMIN, through, { questionId, answer }),
    );
    stage.witness({ type: 'answered', questionId, answer });
  }

  async function send(runId: string, name: string, data: string): Promise<void> {
    await fleet.call('orchestrator', ({ waits }) =>
      waits.send(ADMIN, runId, { name, data, id: data }),
    );
    stage.witness({ type: 'delivered', runId, data });
  }

  function onQuestion(runId: string, questionId: string): void {
    // The longest is about as long as a wait lasts, so that the answer races the expiry.
    const pauseMs = trouble > 0 ? world.pick([100, 1000, 5000, 15_000]) : 100;
    for (const word of ANSWERS) after([pauseMs], () => answer(runId, questionId, word));
    after([0], () => answer(runId, questionId, 'perhaps').catch(unless('validation_failed')));
  }

  function onStart(runId: string): void {
    plot?.events?.forEach((name, i) => {
      const pausesMs = trouble > 0 ? [0, 0, 4000, 15_000] : [0];
      for (let copies = world.chance(3 * trouble) ? 2 : 1; copies > 0; copies--)
        after(pausesMs, () => send(runId, name, `${history.originOf(runId)}-event-${i}`));
    });
  }

  function maybeCancel(runId: string, chance: number, pausesMs: number[]): void {
    if (world.chance(chance))
      after(pausesMs, () => fleet.call('orchestrator', ({ runs }) => runs.cancel(ADMIN, runId)));
  }

  return (fact) => {
    if (fact.type !== 'run') return;
    const { runId, event } = fact;
    if (event.type === 'wait.began' && event.questionId) onQuestion(runId, event.questionId);
    // The doubt then passes to its parent.
    if (
      event.type === 'tool.noticed' &&
      event.notice.kind === 'outcome_unknown' &&
      history.runs.get(runId)?.parent
    )
      maybeCancel(runId, 15 * trouble, [0]);
    if (event.type !== 'run.started') return;
    const parent = history.parentOf(event);
    if (!parent) return onStart(runId);
    maybeCancel(runId, trouble, [0, 1000, 4000]);
    // A cancel at a random time seldom finds a child at work.
    maybeCancel(parent.runId, trouble, [0, 1000]);
  };
}
