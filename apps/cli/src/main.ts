#!/usr/bin/env node
import { runProgram } from './process.ts';
import { belayProgram } from './program.ts';

const useProxy = async (): Promise<void> => (await import('@belay/config')).proxyEveryFetch();

await runProgram((terminal) => belayProgram(terminal).hook('preAction', useProxy));
