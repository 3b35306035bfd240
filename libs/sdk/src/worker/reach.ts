import type { Saved } from '../saved-agents.ts';
import type { Reach } from './agent-workers.ts';

// A program that only runs an agent on a server may be a laptop, with its tools stubbed. It may also be
// the only production there is, so it takes the calls of others once nobody else does.

const WITH_LIVE_DEFINITIONS_SECONDS = 2;
const WITH_A_DRAFT_SECONDS = 60;

/** `draft` names this program. */
export function reachOf(saved: Saved[], draft: string): Reach {
  if (saved.every(({ from }) => from === 'serve') || process.env.NODE_ENV === 'production')
    return {};
  const isLive = saved.every(({ liveVersion }) => liveVersion === undefined);
  return {
    draft,
    othersAfterSeconds: isLive ? WITH_LIVE_DEFINITIONS_SECONDS : WITH_A_DRAFT_SECONDS,
  };
}
