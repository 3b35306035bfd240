import type { ClaimedCall, ToolDefinition } from '@belay/messages';
import type { Check } from './check.ts';
import { agentNamed } from './facts.ts';

/** No effect happens twice, and none after its call was withdrawn or its run has ended. */
export const effectsHappenOnce: Check = ({ terms, history, demand }) => {
  /** By run and call, since a resumed run may make a call that the failed one withdrew. */
  const withdrawn = new Set<string>();
  // An HTTP tool has the traits of the worker's tool that it is named after.
  const toolOf = (call: ClaimedCall): ToolDefinition | undefined =>
    agentNamed(terms, call.agent)?.tools.find(({ name }) => name === call.tool.split('.').at(-1));
  const failed = new Set<string>();
  const hasFailed = (key: string): boolean =>
    failed.has(key) || history.timesDecided(key, 'failed') > 0;

  /** Only a worker's or an operator's word allows another try, at the call or at one above it. */
  function triesAllowedAfter(calls: ClaimedCall[]): number {
    const keys = calls.flatMap(({ runId, idempotencyKey }) => [
      idempotencyKey,
      ...history.lineOf(runId).map(({ callId }) => callId),
    ]);
    return [...new Set(keys)].reduce(
      (tries, key) => tries + history.timesDecided(key, 'retry') + Number(hasFailed(key)),
      0,
    );
  }

  function onEffect(call: ClaimedCall): void {
    const { runId, tool, idempotencyKey: key } = call;
    demand(!withdrawn.has(`${runId} ${key}`), `${runId} ran a call that it reports as withdrawn`);
    const keys = history.effects
      .filter(({ id }) => id === call.id)
      .map((one) => one.idempotencyKey);
    demand(new Set([...keys, key]).size === 1, `${runId} tried ${tool} again under a new key`);
    const definition = toolOf(call);
    if (!definition || definition.idempotent || definition.readOnly) return;

    // However often a story's model asks, each order is due one payment.
    const origin = history.originOf(runId);
    const earlier = history.effects.filter(
      (one) =>
        one.tool === tool &&
        one.arguments.order === call.arguments.order &&
        history.originOf(one.runId) === origin,
    );
    demand(earlier.length <= triesAllowedAfter(earlier), `a worker ran ${tool} twice for ${runId}`);
  }

  return (fact) => {
    if (fact.type === 'effect') onEffect(fact.call);
    if (fact.type === 'failed') failed.add(fact.call.idempotencyKey);
    if (
      fact.type === 'tool' &&
      !fact.call.outcome &&
      ['claimed', 'delegated'].includes(fact.call.phase.at)
    ) {
      const { runId } = fact.call;
      demand(!history.runs.get(runId)?.ending, `a call is handed out after ${runId} has ended`);
    }
    if (fact.type === 'run' && fact.event.type === 'tool.finished') {
      const { callId, error } = fact.event;
      if (error?.code !== 'withdrawn') return;
      withdrawn.add(`${fact.runId} ${callId}`);
      // A resumed workflow tries a step again that failed, and so did nothing.
      const hasRun = history.effects.some(
        ({ idempotencyKey, runId }) =>
          idempotencyKey === callId && (runId === fact.runId || !hasFailed(callId)),
      );
      demand(!hasRun, `${fact.runId} reports a call as withdrawn that ran`);
    }
    // The stories' only `oncePer` is of `args.amount`.
    if (fact.type === 'succeeded' && toolOf(fact.call)?.oncePer) {
      const amounts = history.successesWith(fact.call).map((call) => call.arguments.amount);
      demand(new Set(amounts).size === amounts.length, 'a call was made twice, despite oncePer');
    }
  };
};
