import assert from 'node:assert/strict';
import { readCallToken } from '@belay/access';
import type { ClaimedCall } from '@belay/messages';
import { unless } from './actors.ts';
import type { Fact } from './invariants/facts.ts';
import type { Stage } from './stage.ts';

/** Each of the users' tokens begins with it, so nothing that is stored may hold it. */
export const TOKEN_MARK = 'user-token-';
/** Far shorter than an approval may take. */
const TOKEN_LASTS_MS = 5000;
const ORIGIN = 'http://shop.invalid';

/** The entries of belay.yaml. */
export function shopTools(): object {
  process.env.BELAY_SIMULATED_SECRET = `whsec_${'A'.repeat(32)}`;
  const terms = { inputSchema: { type: 'object' }, timeoutSeconds: 8 };
  const userToken = { url: `${ORIGIN}/tokens`, secretEnv: 'BELAY_SIMULATED_SECRET' };
  return {
    orders: { url: `${ORIGIN}/orders`, method: 'GET', operationId: 'lookup', ...terms },
    shop: { url: `${ORIGIN}/refunds`, operationId: 'refund', userToken, ...terms },
  };
}

const broken = (cause: object): Error => new TypeError('fetch failed', { cause });

/** An API, and the endpoint that gives its users' tokens. It quotes the token in every answer. */
export class ShopApi {
  /** By their rows' ids. */
  private readonly claimed = new Map<string, ClaimedCall>();
  private readonly tokens = new Map<string, { user: unknown; until: number }>();

  constructor(private readonly stage: Stage) {}

  hear(fact: Fact): void {
    if (fact.type !== 'tool' || fact.call.outcome || fact.call.phase.at !== 'claimed') return;
    const { id, runId, job } = fact.call;
    this.claimed.set(id, { ...job, id, runId } as unknown as ClaimedCall);
  }

  readonly send: typeof fetch = async (url, request = {}) => {
    const { world, scenario } = this.stage;
    if (world.chance(scenario.trouble)) throw broken({ code: 'ECONNREFUSED', syscall: 'connect' });
    if (world.chance(scenario.trouble)) return new Response(null, { status: 429 });
    let answer: Response;
    try {
      answer = this.answerTo(new URL(String(url)), request);
    } catch (error) {
      // tool-runner would take it for a lost connection.
      world.fail(error);
      throw error;
    }
    await new Promise((resolve, reject) => {
      request.signal?.addEventListener('abort', reject);
      void world
        .sleep(world.chance(scenario.trouble) ? world.pick([3000, 12_000]) : 50)
        .then(resolve);
    });
    if (world.chance(scenario.trouble)) throw broken({ code: 'ECONNRESET', syscall: 'read' });
    return world.chance(scenario.trouble) ? new Response(null, { status: 502 }) : answer;
  };

  private answerTo({ pathname, searchParams }: URL, request: RequestInit): Response {
    const { world, scenario, witness } = this.stage;
    const body = request.body ? JSON.parse(String(request.body)) : Object.fromEntries(searchParams);
    if (pathname === '/tokens') return this.issue(body);

    const headers = new Headers(request.headers);
    const [callToken, quoted] = [
      headers.get('belay-call-token') ?? '',
      headers.get('authorization'),
    ];
    const claimed = this.claimed.get(readCallToken(callToken).id);
    assert.ok(claimed, 'P2: a request was sent before its claim was stored');
    const call = {
      ...claimed,
      arguments: body,
      idempotencyKey: headers.get('idempotency-key') ?? '',
    };
    if (pathname === '/refunds') {
      const { user, until = 0 } = this.tokens.get(quoted ?? '') ?? {};
      assert.equal(user, call.user, "P8: a request lacks its own user's token");
      // Its process was frozen.
      if (world.now > until) return Response.json(quoted, { status: 401 });
    }
    if (world.chance(scenario.trouble)) return Response.json(quoted, { status: 422 });
    witness({ type: 'effect', call });
    if (!world.chance(0.3)) return Response.json({ quoted });
    this.finishLater(callToken);
    return new Response(null, { status: 202, headers: { 'belay-later': '10' } });
  }

  private issue({ user, runId }: { user: string; runId: string }): Response {
    const isGoingOut = [...this.claimed.values()].some(
      (call) => call.runId === runId && call.tool === 'shop.refund',
    );
    assert.ok(isGoingOut, 'A token was asked for before its call went out');
    const token = `${TOKEN_MARK}${this.tokens.size}.`;
    this.tokens.set(`Bearer ${token}`, { user, until: this.stage.world.now + TOKEN_LASTS_MS });
    return Response.json({ access_token: token });
  }

  /** The result races the answer, and the deadline. */
  private finishLater(token: string): void {
    const { world, fleet } = this.stage;
    world
      .sleep(world.pick([0, 3000, 12_000]))
      .then(() =>
        fleet.call('tools', ({ later }) => later.give(readCallToken(token), { result: 'paid' })),
      )
      .catch(unless('conflict', 'unauthenticated'))
      .catch(world.fail);
  }
}
