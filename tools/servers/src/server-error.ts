/** A problem that the user can fix, printed without a stack. */
export class ServerError extends Error {}
