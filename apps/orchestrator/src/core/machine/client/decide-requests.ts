import type { Settings } from '@belay/access';
import { BelayError } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import { end, stop } from '../moves.ts';
import type { PendingDecision } from '../pending-decision.ts';
import type { ActiveRun, RunState } from '../state.ts';
import { finish, refuse, UNREPORTED } from '../tools/call-events.ts';
import { releasedCallsOf, waitsForPerson } from './client-calls.ts';
import type { Client, ClientInput, ClientMessage, ClientRequest } from './client-state.ts';
import { placed } from './history.ts';
import { boundOfView, lengthOf } from './prompt-view.ts';

/** A short request can name long messages that the run has, and each many times. */
const MAX_PROMPT_BYTES = 32 * 2 ** 20;

/** Its sender reads the run again. */
export class Overtaken extends BelayError {
  constructor({ id }: RunState) {
    super('conflict', `Another request has taken the run "${id}" further. Send this one again.`);
  }
}

/** A call that was handed out and gets no result may have run, so it is never handed out again. */
function settle(pending: PendingDecision, messages: ClientMessage[]): void {
  for (const call of releasedCallsOf(pending.run)) {
    const { entry, digest } =
      messages.findLast(({ entry }) => entry.role === 'tool' && entry.ref === call.ref) ?? {};
    if (entry?.role !== 'tool') {
      pending.add({ ...refuse(call, UNREPORTED), mayHaveActed: true });
      continue;
    }
    const { text, files, isError } = entry;
    const isAsGiven = !pending.run.definition.pii && !call.trail.isModified;
    const failure = { code: 'tool_failed', message: text } as const;
    pending.add(
      isError
        ? {
            ...refuse(call, failure),
            digest,
            mayHaveActed: true,
            told: isAsGiven ? text : undefined,
          }
        : { ...finish(call, text), digest, files },
    );
  }
}

/** A bare `*` names no tool. */
function guardedIn({ agent }: Client, { head }: ClientRequest, { policy }: Settings): string[] {
  const patterns = [...policy.rules, ...agent.policy, ...agent.limits]
    .map(({ tool }) => tool)
    .filter((pattern) => pattern !== '*')
    .concat(agent.tools.flatMap(({ name, oncePer }) => (oncePer ? name : [])));
  return head
    .flatMap(({ entry }) => (entry.role === 'system' ? entry.tools : []))
    .flatMap(({ name }) => (patterns.some((pattern) => matchesGlob(pattern, name)) ? name : []));
}

export function onRequest(
  pending: PendingDecision,
  request: ClientRequest,
  settings: Settings,
): void {
  const { follows, head, after, history, ...terms } = request;
  const { client: before, stopping } = pending.run;
  if (!before || before.request || stopping || before.replies.length !== follows)
    throw new Overtaken(pending.run);
  settle(pending, history);

  const { transcript } = pending.run;
  const client = pending.run.client as Client;
  const places = placed(client, lengthOf(transcript), request);
  if (boundOfView(transcript, { ranges: places.history }) > MAX_PROMPT_BYTES)
    throw new BelayError(
      'too_large',
      'This conversation has over 32 MB. Leave out its oldest turns.',
    );
  const guarded = guardedIn(client, request, settings);
  pending.add({ type: 'client.requested', ...terms, ...places, guarded });
}

/** What a person was asked about outlasts its client. Anything else stops with it. */
function onLeave(pending: PendingDecision, ticket: string): void {
  const { run } = pending;
  const request = run.client?.request;
  if (request?.ticket !== ticket || run.stopping) return;
  if (request.collectMs !== undefined && (run.step.at === 'tools' || !request.isAttended))
    pending.add({ type: 'client.left' });
  else pending.add(...stop(run, { status: 'cancelled', by: request.by }));
}

function onJoin(pending: PendingDecision, ticket: string, replaces: string | undefined): void {
  const { run } = pending;
  const request = run.client?.request;
  if (!request || run.stopping || request.ticket !== replaces) throw new Overtaken(run);
  if (request.ticket !== ticket || (!request.isAttended && !waitsForPerson(run)))
    pending.add({ type: 'client.joined', ticket });
}

export function onClient(pending: PendingDecision, input: ClientInput, settings: Settings): void {
  switch (input.type) {
    case 'client.request':
      return onRequest(pending, input.request, settings);
    case 'client.join':
      return onJoin(pending, input.ticket, input.replaces);
    case 'client.leave':
      return onLeave(pending, input.ticket);
    case 'client.finish':
      if (!isIdle(pending.run)) return;
      settle(pending, input.results);
      return pending.add(
        end({ status: 'completed', output: pending.run.client?.reply?.text ?? '' }),
      );
  }
}

const isIdle = ({ client, stopping }: ActiveRun): boolean =>
  !!client && !client.request && !stopping;
