export { Agents } from './agents/agents.ts';
export { OrchestratorModule } from './orchestrator.module.ts';
export { Runs } from './runs/runs.ts';
