export { localCommand, type LocalOptions, printReady } from './local-command.ts';
export { runProgram, untilSignal } from './process.ts';
