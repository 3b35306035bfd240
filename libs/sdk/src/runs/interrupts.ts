import { isatty } from 'node:tty';

/** After this, Ctrl-C ends the program whatever is left to do. */
const PATIENCE_MS = 3000;

const handlers = new Set<() => Promise<unknown>>();
let isEnding = false;

const handleAll = (): Promise<unknown> =>
  Promise.allSettled([...handlers].map((handle) => handle()));

/** While readline has the terminal, Ctrl-C is a key and no signal. */
function onKey(text: unknown): void {
  if (text === '\x03') void handleAll();
}

function listener(): void {
  // One Ctrl-C arrives again from npm and from each parent process.
  if (isEnding) return;
  const handled = handleAll();
  // A program with a listener of its own decides when it ends.
  if (process.listenerCount('SIGINT') > 1) return;
  isEnding = true;
  const end = (): void => {
    process.off('SIGINT', listener);
    process.kill(process.pid, 'SIGINT');
  };
  setTimeout(end, PATIENCE_MS);
  void handled.then(end);
}

/** Ctrl-C during `work` calls `handle`, before any listener of the program's own. */
export async function withInterrupt<Result>(
  handle: () => Promise<unknown>,
  work: () => Promise<Result>,
): Promise<Result> {
  const keyboard = isatty(0) ? process.stdin : undefined;
  if (handlers.size === 0 && !isEnding) {
    process.prependListener('SIGINT', listener);
    keyboard?.prependListener('keypress', onKey);
  }
  handlers.add(handle);
  try {
    return await work();
  } finally {
    // The program is about to die of the signal, and must not first take the cancel for a failure.
    if (isEnding) await new Promise(() => undefined);
    handlers.delete(handle);
    if (handlers.size === 0) {
      process.off('SIGINT', listener);
      keyboard?.off('keypress', onKey);
    }
  }
}
