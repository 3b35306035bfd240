import { LONGEST } from './suites.mjs';

/** Jest shows the files of a run to its sequencer alone, and the set-up needs them too. */
export const chosenFiles = [];

function rankOf({ path }) {
  const index = LONGEST.findIndex((file) => path.endsWith(file));
  if (index >= 0) return index;
  return LONGEST.length + (path.includes('/e2e/') ? 0 : 1);
}

/** Long files go first, or one worker ends alone. On a fresh clone, Jest's own order goes by size. */
export default class Sequencer {
  sort(tests) {
    chosenFiles.splice(0, Infinity, ...tests.map(({ path }) => path));
    return tests.toSorted((a, b) => rankOf(a) - rankOf(b) || a.path.localeCompare(b.path));
  }

  cacheResults() {}
}
