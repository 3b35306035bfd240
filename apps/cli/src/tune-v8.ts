import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';

/** An older Node complains of a flag that it does not know. */
const NODE = Number.parseInt(process.versions.node);
const FEW_CORES = 2;

/** For a process that is all of Belay, and nothing else. */
function tuneForEmbedded(): void {
  // Where memory is plenty, V8 lets garbage grow to three times what is live.
  setFlagsFromString('--heap-growing-percent=120');
  if (NODE < 22) return;
  // A run calls thousands of functions a few times each, so V8 would optimise them only after thousands of runs.
  setFlagsFromString('--invocation-count-for-turbofan=300');
  setFlagsFromString('--minimum-invocations-after-ic-update=50');
}

/** With few cores, what V8's helper threads spend is taken from the services and their servers. */
function tuneForServices(): void {
  if (NODE < 24 || availableParallelism() > FEW_CORES) return;
  setFlagsFromString('--no-parallel-scavenge');
  // Its quicker compiler gives nearly as good code, so only the hottest is worth the slow one.
  setFlagsFromString('--invocation-count-for-turbofan=60000');
  // A run calls most functions once or twice, so they would stay slow for hundreds of runs.
  setFlagsFromString('--invocation-count-for-maglev=60');
  setFlagsFromString('--minimum-invocations-after-ic-update=30');
}

/**
 * V8 is running already, so only a flag that it reads anew for each decision may change.
 * One that it keeps state for, such as the memory reducer's count, can abort the process.
 */
export function tuneV8For(command: string): void {
  if (command === 'dev') tuneForEmbedded();
  if (command === 'serve') tuneForServices();
}
