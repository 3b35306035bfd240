import { setFlagsFromString } from 'node:v8';

/** For a process that is all of Belay, and nothing else. */
export function tuneV8(): void {
  // Where memory is plenty, V8 lets garbage grow to three times what is live.
  setFlagsFromString('--heap-growing-percent=120');
  // Node 20 would complain of what follows.
  if (Number.parseInt(process.versions.node) < 22) return;
  // A run calls thousands of functions a few times each, so V8 would optimise them only after thousands of runs.
  setFlagsFromString('--invocation-count-for-turbofan=300');
  setFlagsFromString('--minimum-invocations-after-ic-update=50');
}
