export { AccessGuard, Requires, Tenant } from './guard.ts';
export { KeyWriter } from './key-writer.ts';
export { Keys } from './keys.ts';
