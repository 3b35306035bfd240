import { laneOf, patienceFor } from './interest.ts';

const JOB = { tool: 'refund', agent: 'shop', schemaDigest: 'old' };
const NEVER = Infinity;

it.each([
  [{}, {}, 0],
  [{ tools: ['mail'] }, {}, NEVER],
  [{ agents: ['hr', 'shop'] }, {}, 0],
  [{ agents: ['hr'] }, {}, NEVER],
  [{ keyAgents: ['sh*'] }, {}, 0],
  [{ keyAgents: ['hr'], agents: ['shop'] }, {}, NEVER],
  [{ draft: 'a' }, {}, NEVER],
  [{ draft: 'a' }, { draft: 'b' }, NEVER],
  [{ draft: 'a', othersAfterSeconds: 60 }, {}, 60_000],
  [{ draft: 'a', othersAfterSeconds: 60, agents: ['hr'] }, {}, NEVER],
  [{ draft: 'a' }, { draft: 'a', isReserved: true }, 0],
  [{}, { draft: 'a', isReserved: true }, 2000],
  [{}, { draft: 'a' }, 0],
  [{}, { declined: 'why' }, NEVER],
  [{ schemaDigests: { refund: 'new' } }, { declined: 'why' }, NEVER],
  [{ schemaDigests: { refund: 'old' } }, { declined: 'why' }, 0],
])('a claim with %j gets a call with %j after %d ms', (claim, { declined, ...job }, ms) =>
  expect(patienceFor({ tools: ['refund'], ...claim }, laneOf({ ...JOB, ...job }, declined))).toBe(
    ms,
  ),
);
