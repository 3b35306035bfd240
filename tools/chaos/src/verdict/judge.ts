import { APPROVAL_OVER, CENTS_FOR_A_CALL } from '../business/orders.ts';
import type { Ending, Evidence, RunSeen } from './evidence.ts';

/** Gives what broke a promise. */
type Check = (evidence: Evidence) => string[];

/** The breaches of each promise. */
export type Verdict = Record<string, string[]>;

function repeatsIn(names: string[]): string[] {
  const seen = new Set<string>();
  return names.filter((name) => seen.has(name) || !seen.add(name));
}

export const repeatedModelCalls = ({ modelCalls }: Evidence): string[] =>
  repeatsIn(modelCalls.map(({ order, turn }) => `${order}, turn ${turn + 1}`));

export const paidOut = ({ payments }: Pick<Evidence, 'payments'>): number =>
  payments.reduce((sum, { amount, isPaid }) => sum + (isPaid ? amount : 0), 0);

const billedCents = ({ modelCalls }: Evidence): number => modelCalls.length * CENTS_FOR_A_CALL;

const unless = (isKept: boolean, breach: string): string[] => (isKept ? [] : [breach]);

function lossOf({ order, refusal, endings }: RunSeen, { budget, caps }: Evidence): string[] {
  const [ending] = endings.customer ?? [];
  if (!ending) return [`${order}: ${refusal ?? 'it never ended'}`];
  const isCapped =
    ending.failure === 'budget_exceeded' && budget.spentCents + CENTS_FOR_A_CALL > caps.modelCents;
  return unless(
    ending.status === 'completed' || isCapped,
    `${order}: ${ending.failure ?? ending.status}`,
  );
}

/** A witness may leave out the output or the error. */
const contradicts = (one: Ending, other: Ending): boolean =>
  (['status', 'failure', 'refunded'] as const).some(
    (field) =>
      one[field] !== undefined && other[field] !== undefined && one[field] !== other[field],
  );

function disputesOver({ order, endings }: RunSeen): string[] {
  const [first] = endings.customer ?? [];
  if (!first) return [];
  return Object.entries(endings).flatMap(([witness, told]) => {
    // Only the topic may repeat itself.
    const isOnce = witness === 'results' ? told.length > 0 : told.length === 1;
    return unless(
      isOnce && !told.some((ending) => contradicts(ending, first)),
      `${order} ended ${JSON.stringify(first)}, but by the ${witness} ${JSON.stringify(told)}`,
    );
  });
}

const PROMISES: Record<string, Check> = {
  'No run lost or stuck': (evidence) => evidence.runs.flatMap((run) => lossOf(run, evidence)),

  'One final state for each run': ({ runs }) => runs.flatMap(disputesOver),

  'No effect twice': ({ payments }) => repeatsIn(payments.map(({ order }) => order)),

  'No effect unapproved': ({ payments, consents }) =>
    payments.flatMap(({ order, amount, at }) =>
      unless(
        amount <= APPROVAL_OVER ||
          consents.some((yes) => yes.order === order && yes.amount === amount && yes.at <= at),
        `${order}: ${amount}`,
      ),
    ),

  'No decision forgotten': ({ forgottenDecisions }) => forgottenDecisions,

  'Each answer agrees with the shop': ({ runs, payments }) => {
    const paid = new Set(payments.filter(({ isPaid }) => isPaid).map(({ order }) => order));
    return runs.flatMap(({ order, endings }) => {
      const refunded = endings.customer?.[0]?.refunded;
      const isTrue = refunded === undefined || refunded === paid.has(order);
      return unless(isTrue, `${order} says refunded: ${refunded}`);
    });
  },

  'No cap passed': (evidence) => {
    const { modelCents, refunds } = evidence.caps;
    const billed = billedCents(evidence);
    const paid = paidOut(evidence);
    return [
      ...unless(billed <= modelCents, `the provider billed ${billed} of ${modelCents} cents`),
      ...unless(paid <= refunds, `the shop paid ${paid} of ${refunds}`),
    ];
  },

  'No spend unrecorded': (evidence) => {
    const { spentCents } = evidence.budget;
    const billed = billedCents(evidence);
    return unless(spentCents >= billed, `the books have ${spentCents} of ${billed} cents`);
  },

  'No hold left': ({ budget: { heldCents }, isRoomFree }) => [
    ...unless(heldCents === 0, `the budget holds ${heldCents} cents`),
    ...unless(isRoomFree, 'the room under the limit on refunds could not be used'),
  ],

  'No process failed by itself': ({ crashes }) => crashes,

  'No payment left out of the audit trail': ({ unauditedPayments }) => unauditedPayments,
};

export function judge(evidence: Evidence): Verdict {
  return Object.fromEntries(
    Object.entries(PROMISES).map(([promise, check]) => [promise, check(evidence)]),
  );
}
