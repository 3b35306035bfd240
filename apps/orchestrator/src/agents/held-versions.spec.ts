import { agentMachine, anyVersionOf } from './agent-machine.ts';
import { checkCallersChoice, heldVersionOf, holdOn } from './held-versions.ts';

/**
 * A step is "apply A", "file A", "serve A", "run A", "roll A" or "back". A program is known by its
 * definition, and holds what its last save answered. Gives what is live, and what each program runs.
 */
function after(story) {
  let agent;
  const programs = {};
  for (const step of story.split(', ')) {
    const [word, instructions] = step.split(' ');
    const definition = { instructions };
    const from = ['serve', 'run'].includes(word) ? word : undefined;
    const by = { name: from ? 'program' : 'person', via: word === 'file' ? 'config' : 'key' };
    const input = {
      back: () => ({ type: 'roll_back' }),
      roll: () => ({ type: 'roll_out', rollout: { version: anyVersionOf(agent, definition, by) } }),
    }[word]?.() ?? { type: 'save', definition, from };
    for (const event of agentMachine.decide(agent, { ...input, by }, { id: 'a' }))
      agent = agentMachine.evolve(agent, event, { now: 0 });
    if (from) programs[instructions] = holdOn(agent, anyVersionOf(agent, definition, by), by);
  }
  const textOf = (version = agent.rollout.version) =>
    agent.versions[version - 1].definition.instructions;
  const runs = Object.entries(programs).map(
    ([own, held]) => `${own}>${textOf(heldVersionOf(agent, held))}`,
  );
  return [textOf(), ...runs].join(' ');
}

it.each([
  ['run A', 'A A>A'],
  ['run A, run B', 'A A>A B>B'],
  ['run A, run B, run A', 'A A>A B>B'],
  ['apply A, apply B, run A', 'B A>A'],
  ['serve A, serve B', 'B A>A B>B'],
  ['run A, run B, serve B', 'B A>A B>B'],
  ['file A, run B, file A', 'A B>B'],
  ['apply A, run B, apply C, run B', 'C B>B'],
])('lets each program run what it holds: %s', (story, outcome) =>
  expect(after(story)).toBe(outcome),
);

it.each([
  ['run A, run B, apply B', 'B A>B B>B'],
  ['run A, run B, apply C', 'C A>C B>C'],
  ['run A, run B, apply A', 'A A>A B>A'],
  ['run A, run B, roll A', 'A A>A B>A'],
  ['run A, run B, back', 'A A>A B>A'],
  ['serve A, serve B, back', 'A A>A B>A'],
  ['file A, run B, file C', 'C B>C'],
])('lets a person override them: %s', (story, outcome) => expect(after(story)).toBe(outcome));

it.each([
  ['serve A, serve B, back, serve B', 'A A>A B>A'],
  ['apply A, apply B, back, run B', 'A B>A'],
  ['run A, run B, back, run B', 'A A>A B>A'],
  ['serve A, apply B, serve A', 'B A>B'],
  ['run A, apply B, run A', 'B A>B'],
])('lets no restart undo that: %s', (story, outcome) => expect(after(story)).toBe(outcome));

it.each([
  [{}, []],
  [{ agentVersion: 2 }, []],
  [{ agentVersion: 3 }, []],
  [{ agentVersion: 1 }, ['agentVersion']],
  [{ agentVersion: 4 }, ['agentVersion']],
  [{ held: { agents: {} } }, ['held']],
])('gives a caller the versions that are rolled out: %j', (request, paths) => {
  const rollout = { version: 2, candidate: { version: 3, percent: 10 } };
  expect(checkCallersChoice({ rollout }, request).map(({ path }) => path)).toEqual(paths);
});
