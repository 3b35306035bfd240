import { jest } from '@jest/globals';
import { timedBreaks } from './breaks.ts';
import { workflowWith } from './workflow.ts';

const workflow = workflowWith(timedBreaks);

it('takes breaks in long work, and goes on where it left off', () => {
  let now = 0;
  const clock = jest.spyOn(performance, 'now').mockImplementation(() => (now += 100));
  const items = Array.from({ length: 20 }, (_none, i) => i);
  const steps = [{ map: items, steps: [{ value: '{{ item * 2 }}' }] }];
  const notes = {};
  const run = { agent: { steps }, labels: {}, recall: (name) => notes[name] };
  let [move, breaks] = [workflow.next({ type: 'start', input: null }, run), 0];
  for (; move.type === 'call'; breaks++) {
    Object.assign(notes, move.remember);
    expect(move.calls).toMatchObject([{ tool: 'belay_sleep', arguments: { seconds: 0 } }]);
    move = workflow.next({ type: 'outcome', key: move.calls[0].key }, run);
  }
  clock.mockRestore();
  expect([move.output, breaks > 3]).toEqual([items.map((item) => item * 2), true]);
});
