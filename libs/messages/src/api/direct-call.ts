/** A request of the REST API. Its body is JSON text, so that the two sides share no object. */
export interface ApiRequest {
  method: string;
  /** With its query. */
  path: string;
  /** Their names are in lower case. */
  headers: Record<string, string>;
  body: string | undefined;
}

export interface ApiAnswer {
  status: number;
  contentType: string;
  /** Whole, or as it comes. */
  body: string | ReadableStream<Uint8Array>;
}

/** Asks a runtime in this process. The signal hangs up, as it does for `fetch`. */
export type DirectCall = (request: ApiRequest, signal?: AbortSignal) => Promise<ApiAnswer>;
