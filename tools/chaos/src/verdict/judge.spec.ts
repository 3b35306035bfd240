import { judge } from './judge.ts';

const paid = { status: 'completed', refunded: true };
const capped = { status: 'failed', failure: 'budget_exceeded' };

const runOf = (order, ending) => ({
  order,
  askedAt: 0,
  endedAt: 9,
  endings: {
    customer: [ending],
    events: [ending],
    list: [{ status: ending.status }],
    results: [ending, ending],
  },
});

/** A small refund, an approved one, and a run that met the cap. Both caps are used up. */
const sound = () => ({
  caps: { modelCents: 6, refunds: 625 },
  runs: [runOf('A-1', paid), runOf('A-8', paid), runOf('A-9', capped)],
  modelCalls: ['A-1', 'A-8'].flatMap((order) => [0, 1, 2].map((turn) => ({ order, turn }))),
  payments: [
    { order: 'A-1', amount: 25, at: 5, isPaid: true },
    { order: 'A-8', amount: 600, at: 5, isPaid: true },
  ],
  consents: [{ order: 'A-8', amount: 600, at: 4 }],
  forgottenDecisions: [],
  budget: { spentCents: 6, heldCents: 0 },
  isRoomFree: true,
  unauditedPayments: [],
  crashes: [],
});

const brokenIn = (evidence) =>
  Object.entries(judge(evidence)).flatMap(([promise, [breach]]) => (breach ? promise : []));

const BREACHES = {
  'No run lost or stuck': {
    'a stuck run': ({ runs }) => runs.push({ order: 'A-2', askedAt: 0, endings: {} }),
    'a run that Belay no longer knows': ({ runs }) =>
      runs.push({ order: 'A-2', askedAt: 0, endedAt: 1, refusal: 'No such run.', endings: {} }),
    'a run that failed for a fault': ({ runs }) =>
      runs.push(runOf('A-2', { status: 'failed', failure: 'timeout' })),
    'a run refused by a cap that has room': ({ caps }) => caps.modelCents++,
  },
  'One final state for each run': {
    'two ends among the events': ({ runs }) => runs[0].endings.events.push(paid),
    'another end on the topic': ({ runs }) => runs[0].endings.results.push(capped),
    'another output on the topic': ({ runs }) =>
      runs[0].endings.results.push({ ...paid, refunded: false }),
    'no end on the topic': ({ runs }) => (runs[0].endings.results = []),
    'no end in the list': ({ runs }) => (runs[0].endings.list = []),
  },
  'No effect twice': {
    'a second request, even one that paid nothing': ({ payments }) =>
      payments.push({ ...payments[0], isPaid: false }),
  },
  'No effect unapproved': {
    'a payment with no consent': ({ consents }) => consents.pop(),
    'a consent to another order': ({ consents }) => (consents[0].order = 'A-1'),
    'more than was approved': ({ consents }) => (consents[0].amount = 550),
    'a payment before its consent': ({ consents }) => (consents[0].at = 6),
  },
  'No decision forgotten': {
    'an approval that came back': ({ forgottenDecisions }) => forgottenDecisions.push('A-8'),
  },
  'Each answer agrees with the shop': {
    'a refund that was never paid': ({ payments }) => payments.shift(),
    'a payment that the run denies': ({ runs }) =>
      (runs[0] = runOf('A-1', { ...paid, refunded: false })),
  },
  'No cap passed': {
    'a model call too many': ({ caps }) => caps.modelCents--,
    'a euro too many': ({ caps }) => caps.refunds--,
  },
  'No spend unrecorded': {
    'books that are short': ({ runs, budget }) => (runs.pop(), budget.spentCents--),
  },
  'No hold left': {
    'a hold on the budget': ({ budget }) => budget.heldCents++,
    'a hold on the limit': (evidence) => (evidence.isRoomFree = false),
  },
  'No process failed by itself': {
    'a crash': ({ crashes }) => crashes.push('gateway-1 ended by itself with 1'),
  },
  'No payment left out of the audit trail': {
    'a missing record': ({ unauditedPayments }) => unauditedPayments.push('A-1'),
  },
};

it('finds no fault with sound evidence, and has a breach below for every promise', () => {
  expect(judge(sound())).toEqual(
    Object.fromEntries(Object.keys(BREACHES).map((promise) => [promise, []])),
  );
});

describe.each(Object.entries(BREACHES))('%s', (promise, breaches) => {
  it.each(Object.entries(breaches))('alone is broken by %s', (_name, spoil) => {
    const evidence = sound();
    spoil(evidence);
    expect(brokenIn(evidence)).toEqual([promise]);
  });
});
