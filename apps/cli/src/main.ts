#!/usr/bin/env node
import { runProgram } from './process.ts';
import { belayProgram } from './program.ts';

await runProgram(belayProgram);
