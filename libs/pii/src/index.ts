export { checkPii } from './check.ts';
export { Redactor, restore, type Vault } from './redactor.ts';
export { StreamMask } from './stream-mask.ts';
