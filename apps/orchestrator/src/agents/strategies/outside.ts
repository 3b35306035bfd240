import type { Strategy } from '@belay/messages';

/** An outside agent has its own strategy. Its run only asks the model, or makes the one call that came over MCP. */
export const outside = (tool: string | undefined): Strategy => ({
  next(cue) {
    if (cue.type === 'answer') return { type: 'finish', output: cue.text };
    if (cue.type === 'start' && tool)
      return { type: 'call', calls: [{ key: tool, tool, arguments: cue.input }] };
    if (cue.type !== 'outcome') return { type: 'ask' };
    return cue.error
      ? { type: 'fail', code: 'step_failed', message: `${cue.error.code}: ${cue.error.message}` }
      : { type: 'finish', output: cue.result };
  },
});
