export { Agents } from './agents/agents.ts';
export { OrchestratorModule } from './orchestrator.module.ts';
export { Runs } from './runs/runs.ts';
export { FailedRuns } from './resumes/failed-runs.ts';
export { Resumes } from './resumes/resumes.ts';
export { RunsConsumer } from './runs/runs.consumer.ts';
export { RunIndex } from './lists/run-index.ts';
export { Threads } from './threads/threads.ts';
