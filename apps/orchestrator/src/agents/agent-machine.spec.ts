import { agentMachine } from './agent-machine.ts';

const ACTORS = {
  file: { name: 'belay.yaml', via: 'config' },
  key: { name: 'deploy', via: 'key' },
  namesake: { name: 'belay.yaml', via: 'key' },
};

/** A step is "SOURCE DEFINITION [PERCENT]", "back" or "promote". Gives the rollout by definitions. */
function after(story) {
  let agent;
  for (const step of story.split(', ')) {
    const [word, instructions, percent] = step.split(' ');
    const save = {
      type: 'save',
      definition: { instructions },
      percent: percent && Number(percent),
    };
    const input =
      {
        back: { type: 'roll_back' },
        promote: { type: 'roll_out', rollout: { version: agent?.rollout.candidate?.version } },
      }[word] ?? save;
    for (const event of agentMachine.decide(
      agent,
      { ...input, by: ACTORS[word] ?? ACTORS.key },
      { id: 'a' },
    ))
      agent = agentMachine.evolve(agent, event, { now: 0 });
  }
  const textOf = ({ version }) => agent.versions[version - 1].definition.instructions;
  const { candidate } = agent.rollout;
  const trial = candidate ? ` ${textOf(candidate)}:${candidate.percent}` : '';
  return `${textOf(agent.rollout)}${trial} of ${agent.versions.length}`;
}

it.each([
  ['file A, file B, back, key C 10, file B', 'A C:10 of 3'],
  ['file A, key B 10, promote, file A', 'B of 2'],
  ['file A, namesake B, file A', 'B of 2'],
  ['file A, key B, file B, key C, file B', 'C of 3'],
  ['key A, key B, back, key C 10, key B', 'A C:10 of 3'],
  ['key A, key B, back, key A, file C 10, key B, key A, key B', 'A C:10 of 3'],
  ['key A, key B 10, promote, key A', 'B of 2'],
  ['key A, key B 10, back, key A, key B 10', 'A of 2'],
])('lets no restart change the rollout: %s', (story, rollout) => {
  expect(after(story)).toBe(rollout);
});

it.each([
  ['file A, file B, file A', 'A of 3'],
  ['file A, key B, file B, file A', 'A of 3'],
  ['key A, key B 10, promote, key B, key A', 'A of 3'],
  ['file A, file B, key A', 'A of 3'],
  ['key A, key B 10, key B 50', 'A B:50 of 2'],
  ['key A, key B, back, key B 10', 'A B:10 of 2'],
])('follows a save that is meant: %s', (story, rollout) => {
  expect(after(story)).toBe(rollout);
});
