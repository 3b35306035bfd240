import { failed, modelEnds, refunds, says, start, table, toolGives } from '../table-steps.mjs';

const historyOf = (summary) => ({
  hash: 'chapter',
  tokenBound: 4000,
  parts: Array(4).fill({ chapters: 1, tokenBound: 1000 }),
  cut: { summary },
  turns: 4,
  isMasked: false,
});
const spent = { inputTokens: 0, outputTokens: 0, nanos: '0' };

/** After four turns of 1,000 bytes each. */
const onThread = (compaction, summary) => [
  start({ compaction }, { thread: { id: 'chat', whenBusy: 'queue' } }),
  {
    type: 'thread.granted',
    number: 5,
    memory: { history: historyOf(summary), spent, vault: {}, excerpts: {} },
  },
];
const overBy = (excessTokens) =>
  modelEnds({ kind: 'failed', error: { code: 'budget_exceeded', message: 'No.' }, excessTokens });
const asksWith = (chapters, summary) => ({
  call: { history: { chapters }, cut: { summary } },
});
const leaves = (history) => ({ type: 'thread.leave', memory: { history } });
const UNTOUCHED = {
  records: ['model.failed', 'run.ended'],
  owes: [failed('budget_exceeded'), leaves({ tokenBound: 4000 })],
};

table("a prompt that is over the run's cap", {
  'has its excess and half of the rest summed up': {
    given: onThread(),
    when: overBy(10),
    then: {
      records: ['model.failed', 'compaction.began', 'model.requested'],
      owes: [{ call: { aside: { only: { chapters: 3 } } } }],
    },
  },
  'has them dropped, if the agent says so': {
    given: onThread({ mode: 'drop' }),
    when: overBy(10),
    then: { owes: [asksWith(1)] },
  },
  'has fewer summed up, if their summary is over the cap too': {
    given: [...onThread(), overBy(10)],
    when: overBy(10),
    then: { owes: [{ call: { aside: { only: { chapters: 2 } } } }] },
  },
  'has them dropped, if no summary fits': {
    given: [...onThread(), overBy(10)],
    when: overBy(9000),
    then: { owes: [asksWith(1)] },
  },
  'fails rather than drop them, once the run has spent its cap on turns': {
    given: [...onThread(), refunds(5), toolGives('paid'), overBy(10)],
    when: overBy(9000),
    then: { records: ['model.failed', 'run.ended'] },
  },
  'pays for no second summary in a row': {
    given: [...onThread(), overBy(10), says('In short.')],
    when: overBy(10),
    then: { owes: [asksWith(0, 'In short.')] },
  },
  'gives up an old summary last': {
    given: onThread(undefined, 'x'.repeat(500)),
    when: overBy(4400),
    then: { owes: [asksWith(0, '')] },
  },
  'leaves the thread a summary that has used up the cap': {
    given: [...onThread(), overBy(10), says('In short.')],
    when: overBy(9000),
    then: {
      owes: [
        failed('budget_exceeded'),
        leaves({ tokenBound: 1000, cut: { summary: 'In short.' } }),
      ],
    },
  },
  'fails if it would not fit even alone': {
    given: onThread(),
    when: overBy(4001),
    then: UNTOUCHED,
  },
  'fails if compaction is off': {
    given: onThread({ mode: 'off' }),
    when: overBy(10),
    then: UNTOUCHED,
  },
  'is not what a named budget refuses': { given: onThread(), when: overBy(), then: UNTOUCHED },
});
