export { startEmbedded, startOnCluster } from './platforms.ts';
export type { Runtime } from './runtime.ts';
