export { checkPii } from './check.ts';
export { readingsOf, readText, readValue } from './readings.ts';
export { Redactor } from './redactor.ts';
export { restore, type Vault } from './placeholders.ts';
export { StreamMask } from './stream-mask.ts';
