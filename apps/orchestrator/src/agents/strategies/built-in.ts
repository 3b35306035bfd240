import type { AgentDefinition, Strategy } from '@belay/messages';

/** A strategy of Belay's own also says what to check when an agent that uses it is saved. */
export interface BuiltInStrategy extends Strategy {
  /** The agent's key that it alone reads. Any `models` there must be declared. */
  settingsKey?: keyof AgentDefinition;
  minTurns?: number;
  callsNoTools?: boolean;
}
