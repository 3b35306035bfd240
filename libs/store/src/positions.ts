const LAST_TIME = 10 ** 15 - 1;

/** A position in a table's index that sorts by time. */
export function positionAt(time: number, id = ''): string {
  return `${String(time).padStart(15, '0')}.${id}`;
}

/** As `positionAt`, with the newest first. */
export function newestFirstAt(time: number, id = ''): string {
  return positionAt(Math.min(Math.max(LAST_TIME - time, 0), LAST_TIME), id);
}
