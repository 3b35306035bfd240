export { localCommand, type LocalOptions } from './commands/local.ts';
export { runProgram, untilSignal } from './process.ts';
export { printReady } from './terminal/ready.ts';
export type { Terminal } from './terminal/terminal.ts';
