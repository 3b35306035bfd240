import type { Config } from '@belay/config';
import type { AgentDefinition, FieldError } from '@belay/messages';

/** The faults that a save would find, with no runtime started. */
export async function checkAgent(agent: AgentDefinition, config: Config): Promise<FieldError[]> {
  return (await import('@belay/orchestrator')).checkAgent(agent, config);
}
