import { type Charge, costOf, type Grant, type ModelCall, type TokenUsage } from '@belay/messages';

export interface Granted {
  call: ModelCall;
  grant: Grant;
}

/** For an attempt that may be billed and gave no answer. The provider may bill all that was held. */
export function chargeOfLoss({ call, grant }: Granted, index: number): Charge {
  const priced = Boolean(grant.prices[index]);
  return {
    ...grant.worstCase,
    model: call.models[index] ?? '',
    estimated: true,
    priced,
    purpose: 'failure',
  };
}

export function chargeOfAnswer(
  granted: Granted,
  index: number,
  usage: TokenUsage | undefined,
): Charge {
  const price = granted.grant.prices[index];
  const { model, priced, ...held } = chargeOfLoss(granted, index);
  const purpose = granted.call.isRepair ? 'repair' : 'answer';
  if (!usage) return { ...held, model, priced, purpose, nanos: price ? held.nanos : '0' };
  const nanos = price ? String(costOf(usage, price)) : '0';
  return { ...usage, model, priced, purpose, nanos, estimated: false };
}
