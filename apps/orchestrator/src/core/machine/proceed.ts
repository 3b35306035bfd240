import type { Settings } from '@belay/access';
import type { Strategies } from '../../agents/strategies/strategies.ts';
import { nextOfBody } from './body/decide-body.ts';
import { nextOfClient } from './client/decide-replies.ts';
import { nextOfCode } from './code/decide-code.ts';
import { askValidator } from './contract/decide-contract.ts';
import type { Next } from './events.ts';
import { askModel, end } from './moves.ts';
import type { PendingDecision } from './pending-decision.ts';
import type { ActiveRun } from './state.ts';
import { followStrategy } from './strategy/decide-strategy.ts';
import { nextOfChat } from './thread/stepping-aside.ts';
import { endOfAConfirmation } from './tools/confirmations.ts';
import { endOfAWait } from './waits/decide-waits.ts';

function nextOf(run: ActiveRun, now: number, strategies: Strategies, settings: Settings): Next[] {
  const { step, stopping, cues, unchecked } = run;
  if (step.at !== 'between' && step.at !== 'tools') return [];
  const own = endOfAWait(run, now) ?? nextOfCode(run);
  if (own) return [own];
  const instead = endOfAConfirmation(run, now) ?? nextOfChat(run);
  if (instead) return instead;
  if (run.definition.body) return nextOfBody(run, now);
  const forClient = nextOfClient(run, now, settings);
  if (forClient) return forClient;
  if (stopping) return step.at === 'between' ? [end(stopping)] : [];
  if (cues[0]) return followStrategy(run, cues[0], strategies);
  if (step.at === 'tools') return [];
  return [unchecked ? askValidator(run, unchecked.stage) : askModel(run)];
}

/** Takes a run as far as it goes without word from outside. */
export function proceed(
  pending: PendingDecision,
  strategies: Strategies,
  settings: Settings,
): void {
  while (!pending.hasEnded) {
    const next = nextOf(pending.run, pending.now, strategies, settings);
    if (next.length === 0) return;
    pending.add(...next);
  }
}
