import type { ServerSettings } from '@belay/config';
import { isJsonObject, jsonOrUndefined } from '@belay/messages';
import { pause } from '../residents/pause.ts';
import type { Assignment } from '../residents/resident.ts';
import { type Answer, exchange, type Line, type Silence } from './exchange.ts';
import { type Sign, signerOf } from './signer.ts';

const BOUNDS = { timeoutMs: 10_000, maxBytes: 64 * 1024 };
const PAUSES_MS = [250, 1000];

type Grant = { token: string } | { refusal: string };

/** A refusal quotes nothing of the answer, which may hold the token. */
function grantIn(answer: Answer | Silence): Grant {
  const failed = (how: string): Grant => ({
    refusal: `The endpoint for users' tokens ${how}, so nothing was done.`,
  });
  if ('why' in answer) return failed(`did not answer (${answer.why})`);
  if (answer.status === 404)
    return { refusal: 'This user has not connected their account, so nothing was done.' };
  if (answer.status !== 200) return failed(`answered ${answer.status}`);
  const body = jsonOrUndefined(new TextDecoder().decode(answer.bytes));
  const token = isJsonObject(body) && body.access_token;
  return typeof token === 'string' && /^[!-~]+$/.test(token)
    ? { token }
    : failed('gave no access_token that a header can hold');
}

/** Asks the operator's endpoint, and keeps nothing. */
export class UserTokens {
  private readonly sign: Sign;

  constructor(
    private readonly line: Line,
    private readonly server: string,
    private readonly settings: NonNullable<ServerSettings['userToken']>,
    field: string,
  ) {
    this.sign = signerOf(settings.secretEnv, `${field}.userToken.secretEnv`);
  }

  async grantFor({ tenant, runId, job, traceparent, signal }: Assignment): Promise<Grant> {
    const { user, agent, tool } = job;
    if (user === undefined)
      return { refusal: `${tool} acts for a user, and this run has none, so nothing was done.` };
    const request = {
      method: 'POST',
      url: new URL(this.settings.url),
      headers: new Headers({ 'content-type': 'application/json', traceparent }),
      body: JSON.stringify({ tenant, user, server: this.server, tool, agent, runId }),
    };
    for (let tries = 0; ; tries++) {
      this.sign(request);
      const answer = await exchange(this.line, request, { ...BOUNDS, signal });
      const isPassing = 'why' in answer || answer.status >= 500 || answer.status === 429;
      const pauseMs = PAUSES_MS[tries];
      if (!isPassing || !pauseMs || signal.aborted) return grantIn(answer);
      await pause(this.line.clock, pauseMs, signal);
    }
  }
}
