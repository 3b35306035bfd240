export { TraceCollectorModule } from './trace-collector.module.ts';
export { Traces } from './traces.ts';
