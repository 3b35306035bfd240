import { getGlobalDispatcher } from 'undici';

/** What both vendors' SDKs are told, so that Belay alone decides on retries and deadlines. */
export const TRANSPORT = {
  maxRetries: 0,
  timeout: 2 ** 31 - 1,
  logLevel: 'off',
  fetchOptions: {
    // fetch would carry a key in any header but `authorization` along to another host.
    redirect: 'manual',
    // By itself it gives up after five silent minutes.
    dispatcher: getGlobalDispatcher().compose(
      (dispatch) => (options, handler) =>
        dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
    ) as never,
  },
} as const;
