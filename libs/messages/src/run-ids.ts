const RANDOM_DIGITS = 21;

/** It begins with its time, so that the store's indexes of runs grow at their ends. */
export function newRunId(now: number, uuid: string): string {
  const time = Math.floor(now).toString(16).padStart(11, '0');
  return `run-${time}${uuid.replaceAll('-', '').slice(-RANDOM_DIGITS)}`;
}
