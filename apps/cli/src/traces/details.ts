import { asText } from '@belay/messages';
import type { RunEvent } from '@belay/sdk';
import type { Span } from './tree.ts';

/** What a run's calls asked for and were given, which its spans hold only with `traces.content`. */
export function detailsFrom(events: RunEvent[]): (span: Span) => string {
  const asked = new Map<unknown, string>();
  const given = new Map<unknown, string>();
  const decided = new Map<unknown, string>();
  for (const { type, data } of events) {
    for (const call of ('calls' in data && data.calls) || [])
      asked.set(call.callId, call.arguments);
    if (type === 'tool.requested') asked.set(data.callId, asText(data.arguments));
    if (type === 'tool.finished')
      given.set(data.callId, data.error?.message ?? asText(data.result ?? null));
    if (type === 'approval.requested')
      decided.set(data.callId, `${asText(data.arguments)} stopped by ${data.rule}`);
    if (type === 'approval.closed' && data.decision) {
      const { approvers, decision, callId } = data;
      const by = `${decision.decision} by ${approvers.join(', ')}${decision.reason ? ` (${decision.reason})` : ''}`;
      decided.set(callId, [by, decided.get(callId) ?? []].flat().join(': '));
    }
  }
  return ({
    name,
    service,
    attributes: { 'gen_ai.tool.call.id': callId, 'belay.outcome': outcome },
  }) => {
    if (service === 'approval-service') return decided.get(callId) ?? '';
    if (!/^(execute_tool|wait) /.test(name)) return '';
    const told = [asked.get(callId), given.get(callId)].filter(Boolean).join(' → ');
    return outcome === 'stubbed' || outcome === 'repeated' ? `${told} (${outcome})` : told;
  };
}
