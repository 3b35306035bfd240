#!/usr/bin/env node
import { runProgram } from './process.ts';
import { belayProgram } from './program.ts';
import { tuneV8For } from './tune-v8.ts';

// V8's flags hold for the whole process, so they are set only here, where it is Belay's own.
await runProgram((terminal) =>
  belayProgram(terminal).hook('preAction', (_program, command) => tuneV8For(command.name())),
);
