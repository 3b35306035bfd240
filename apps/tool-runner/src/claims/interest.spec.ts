import { laneOf, wants } from './interest.ts';

const JOB = { tool: 'refund', agent: 'shop', schemaDigest: 'old' };

it.each([
  [{}, {}, true],
  [{ tools: ['mail'] }, {}, false],
  [{ agents: ['hr', 'shop'] }, {}, true],
  [{ agents: ['hr'] }, {}, false],
  [{ keyAgents: ['sh*'] }, {}, true],
  [{ keyAgents: ['hr'], agents: ['shop'] }, {}, false],
  [{ draft: 'a' }, {}, false],
  [{ draft: 'a' }, { draft: 'b' }, false],
  [{ draft: 'a' }, { draft: 'a', isReserved: true }, true],
  [{}, { draft: 'a', isReserved: true }, false],
  [{}, { draft: 'a' }, true],
  [{}, { declined: 'why' }, false],
  [{ schemaDigests: { refund: 'new' } }, { declined: 'why' }, false],
  [{ schemaDigests: { refund: 'old' } }, { declined: 'why' }, true],
])('a claim with %j, for a call with %j: %s', (claim, { declined, ...job }, isWanted) =>
  expect(wants({ tools: ['refund'], ...claim }, laneOf({ ...JOB, ...job }, declined))).toBe(
    isWanted,
  ),
);
