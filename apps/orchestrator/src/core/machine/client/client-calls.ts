import { type ActiveRun, type Call, callsOf } from '../state.ts';

// Where the calls of an outside agent's run stand.

export type OrderedCall = Call & { phase: 'tool' };

export const openCallsOf = (run: ActiveRun): Call[] =>
  callsOf(run).filter(({ phase }) => phase !== 'done');

export const releasedCallsOf = (run: ActiveRun): OrderedCall[] =>
  callsOf(run).filter((call): call is OrderedCall => call.phase === 'tool' && !!call.isReleased);

/** Its client makes it, and not tool-runner. */
export const isClientsOwn = ({ definition }: ActiveRun): boolean =>
  definition.outside !== undefined && definition.outside.tool === undefined;

/** It needs nothing more of the ledger, and so no row has it. */
export const isCounted = (run: ActiveRun, call: Call): call is OrderedCall =>
  isClientsOwn(run) &&
  call.phase === 'tool' &&
  !call.thenAsk &&
  (call.asks.length === 0 || call.isCounted === true);

export const waitsForPerson = (run: ActiveRun): boolean =>
  callsOf(run).some(
    (call) =>
      call.phase === 'approval' ||
      (call.phase === 'tool' && call.notice?.kind === 'outcome_unknown'),
  );

/** A limit counts a call when it is released, so none is asked for while a person or the client is awaited. */
export function isHeldForClient(run: ActiveRun, call: OrderedCall): boolean {
  if (!run.client || call.thenAsk) return false;
  if (isCounted(run, call)) return true;
  const mayWait = (one: Call): boolean =>
    one.phase === 'approval' || (one.phase === 'tool' && one.thenAsk !== undefined);
  return !run.stopping && (!run.client.request?.isAttended || callsOf(run).some(mayWait));
}

/** When a run that only its client could take further ends by itself. */
export function givesUpAt(run: ActiveRun): number {
  const { client, lastHeardAt, definition, stopping } = run;
  if (!client || stopping) return Infinity;
  const { request } = client;
  if (!request) return lastHeardAt + Math.ceil(definition.maxActiveSeconds * 1000);
  return request.isAttended || waitsForPerson(run)
    ? Infinity
    : lastHeardAt + (request.collectMs ?? 0);
}
