import type { Wait } from '@belay/messages';

export function describeWait(wait: Wait): string {
  const { kind, tool, approvalId, questionId, question, name, runId, until } = wait;
  const what = ['question', 'event', 'sleep'].includes(kind) ? name : tool;
  const parts = [kind, what, approvalId ?? questionId, question && `"${question}"`, wait.reason];
  return [...parts, runId && `in ${runId}`, until && `until ${until}`].filter(Boolean).join(' ');
}
