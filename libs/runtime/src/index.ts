export { startInProgram } from './in-program.ts';
export { startEmbedded, startOnCluster } from './platforms.ts';
export type { Runtime } from './runtime.ts';
export { startForTest } from './testing/test-runtime.ts';
