import { replay } from '@belay/sdk/testing';
import { sideBySide } from './side-by-side.ts';

/** Adds the cases, and a last test that each run they made replays as it was, under its own definition. */
export function withReplays(test, allCases) {
  const recordings = [];
  const recorded =
    (name, body) =>
    async (t, ...rest) => {
      await body(t, ...rest);
      // A replay is under today's tenant rules, which some cases change midway.
      if (/a new rule/.test(name)) return;
      for (const { id, agent, agentVersion: version } of (await t.belay.runs({ limit: 10 }))
        .items) {
        const { status, body: exported } = await t.api('GET', `/v1/runs/${id}/export`);
        if (!version || agent.endsWith(':choice') || status !== 200) continue;
        const { definition } = await t.belay.agent(agent, { version });
        recordings.push({ name, exported, definition });
      }
    };
  const recording = (declare) => (name, body) => declare(name, recorded(name, body));
  sideBySide(
    Object.assign(recording(test), test, { overTime: recording(test.overTime) }),
    allCases,
  );

  describe('every run above', () => {
    test.alone('replays as it was', async (_t, { config }) => {
      const differing = [];
      for (const { name, exported, definition } of recordings) {
        const { difference, promptChanges } = await replay(exported, definition, { config });
        if (difference || promptChanges.length > 0)
          differing.push({ name, difference, promptChanges });
      }
      expect([recordings.length > 0, differing]).toEqual([true, []]);
    });
  });
}
