import { type ClientRequest, request as send } from 'node:http';

/** A service says `102 Processing` every 2 s while it works. */
const DOUBT_AFTER_MS = 3000;
const PROBE_LIMIT_MS = 3000;
const CUT_AFTER_DOUBT_MS = 3000;

/** `muffled` if the service answers, but something on the way drops interim answers. Silence then means nothing. */
type Path = 'clear' | 'muffled' | 'broken';

/** Cuts the requests to one service whose connection has fallen silent. */
export class SilenceWatch {
  /** For each request that is watched. */
  static readonly HEADERS = { prefer: 'processing' };

  private last: { at: number; path: Promise<Path> } | undefined;

  constructor(
    private readonly url: URL,
    private readonly onUnreachable: () => void,
  ) {}

  watch(request: ClientRequest): void {
    let cutting: NodeJS.Timeout | undefined;
    let isHeldBack = (): boolean => false;
    const doubting = setTimeout(() => {
      if (isHeldBack()) return void doubting.refresh();
      const probed = this.probe();
      const timer = (cutting = setTimeout(() => {
        void probed.then((path) => {
          if (path !== 'muffled' && cutting === timer)
            request.destroy(new Error('It fell silent.'));
        });
      }, CUT_AFTER_DOUBT_MS));
    }, DOUBT_AFTER_MS);
    const hear = (): void => {
      cutting = void clearTimeout(cutting);
      doubting.refresh();
    };
    const stop = (): void => {
      cutting = void clearTimeout(cutting);
      clearTimeout(doubting);
    };
    request.on('information', hear).once('close', stop);
    request.once('response', (answer) => {
      // A stream may pause for as long as it likes. Its reader knows what to expect.
      if (!answer.headers['content-length']) return stop();
      isHeldBack = () => answer.isPaused();
      answer.on('data', hear).on('resume', hear);
    });
  }

  /** Asks on a new connection. Requests that are in doubt together share the answer. */
  probe(): Promise<Path> {
    if (!this.last || performance.now() - this.last.at > PROBE_LIMIT_MS) {
      this.last = { at: performance.now(), path: this.ask() };
      void this.last.path.then((path) => path === 'broken' && this.onUnreachable());
    }
    return this.last.path;
  }

  private ask(): Promise<Path> {
    const options = {
      path: '/healthz',
      headers: { prefer: 'processing; probe' },
      agent: false,
      signal: AbortSignal.timeout(PROBE_LIMIT_MS),
    };
    let interim = 0;
    return new Promise((resolve) => {
      send(this.url, options, (answer) => {
        answer.resume();
        resolve(interim < 2 ? 'muffled' : 'clear');
      })
        .on('information', () => interim++)
        .on('error', () => resolve('broken'))
        .end();
    });
  }
}
