import type { Offer } from '@belay/access';
import { ConfigError, destinationOf, type HttpApi, secretVariablesOf } from '@belay/config';
import { CALL_HEADERS, canonicalJson, messageOf, schemaText } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import { digest } from '@belay/store';
import { nameOf, problemOf } from '../mcp/offers.ts';
import { contextFor, Scrubber } from '../outbound/disclosure.ts';
import { exchange, type Line } from '../outbound/exchange.ts';
import { type Outbound, type Sign, signerOf } from '../outbound/signer.ts';
import { UserTokens } from '../outbound/user-tokens.ts';
import { pause } from '../residents/pause.ts';
import { type Assignment, type Done, type Resident, undone } from '../residents/resident.ts';
import { doneOf, pauseAfter } from './answers.ts';
import type { Operation } from './operation.ts';
import { operationsOf } from './operations.ts';
import { headerOf, requestOf } from './requests.ts';

const MAX_TRIES = 5;
/** They share one row of the store. */
const MAX_OFFERED_CHARACTERS = 6_000_000;

/** Rewording a description changes no request, so it fails no open call. */
const digestOf = ({ route, inputSchema }: Operation): string =>
  digest(canonicalJson(route) + schemaText(inputSchema));

const asciiJson = (value: unknown): string =>
  JSON.stringify(value).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** One entry of `httpTools`. */
export class Api implements Resident {
  readonly maxConcurrent: number;
  private readonly field: string;
  private readonly url: URL;
  private readonly headers: Record<string, string>;
  private readonly sign: Sign;
  private readonly userTokens: UserTokens | undefined;
  /** By their ids and digests. */
  private readonly operations = new Map<string, Operation>();

  /** A missing secret stops the start, and not a call. */
  constructor(
    private readonly line: Line,
    private readonly name: string,
    private readonly settings: HttpApi,
  ) {
    const field = (this.field = `httpTools.${name}`);
    this.maxConcurrent = settings.maxConcurrent;
    ({ url: this.url, headers: this.headers } = destinationOf(settings) as Pick<Outbound, 'url'> & {
      headers: Record<string, string>;
    });
    for (const [header, value] of Object.entries(this.headers))
      if (/[^ -~]/.test(value))
        throw new ConfigError(`${field}: the variable for ${header} must hold one line of ASCII.`);
    this.sign = signerOf(settings.secretEnv, `${field}.secretEnv`);
    this.userTokens = settings.userToken && new UserTokens(line, name, settings.userToken, field);
  }

  /** Reads its operations, and gives them as tools. */
  async load(): Promise<Offer[]> {
    const offers: Offer[] = [];
    for (const operation of await operationsOf(this.field, this.settings, this.url)) {
      const { id: ownName, description, inputSchema, route } = operation;
      const annotations = { readOnlyHint: ['GET', 'HEAD'].includes(route.method) };
      const definition = { digest: digestOf(operation), description, inputSchema, annotations };
      const offer = { ownName, name: nameOf(this.name, ownName), definition };
      const problem = operation.problem ?? (await problemOf(offer));
      if (problem && !this.settings.openapi)
        throw new ConfigError(`${this.field}.inputSchema: ${problem}`);
      if (problem) definition.inputSchema = { type: 'object' };
      else this.operations.set(`${ownName} ${definition.digest}`, operation);
      offers.push({ ...offer, problem });
    }
    if (JSON.stringify(offers).length <= MAX_OFFERED_CHARACTERS) return offers;
    throw new ConfigError(
      `${this.field}.tools: their schemas are over 6 MB together. List those that agents need.`,
    );
  }

  /** Sends it again only while it is known not to have run. */
  async perform(assignment: Assignment): Promise<Done> {
    const { job, signal, isInDoubt } = assignment;
    const { clock } = this.line;
    let request: Outbound;
    try {
      request = await this.requestFor(assignment);
    } catch (error) {
      return undone(assignment, `Nothing was sent. ${messageOf(error)}`);
    }
    const timeoutMs = this.settings.timeoutSeconds * 1000;
    const bounds = { timeoutMs, maxBytes: this.settings.maxAnswerBytes, signal };
    const lastTryAt = clock.steady() + timeoutMs;
    for (let tries = 1; ; tries++) {
      const grant = await this.userTokens?.grantFor(assignment);
      if (grant && 'refusal' in grant) return undone(assignment, grant.refusal);
      if (grant) request.headers.set('authorization', `Bearer ${grant.token}`);
      this.sign(request);
      const answer = await exchange(this.line, request, bounds);
      const pauseMs = pauseAfter(answer, tries, clock.now()) ?? Infinity;
      if (tries === MAX_TRIES || signal.aborted || clock.steady() + pauseMs > lastTryAt) {
        const tokens = [grant?.token, assignment.token];
        const scrubber = new Scrubber(secretVariablesOf(this.settings), tokens);
        return doneOf(answer, { scrubber, isInDoubt, readOnly: Boolean(job.readOnly) });
      }
      await pause(clock, pauseMs, signal);
    }
  }

  private async requestFor({ job, traceparent, token }: Assignment): Promise<Outbound> {
    const operation = this.operations.get(`${job.http?.ownName} ${job.http?.digest}`);
    if (!operation) throw new Error('The operator has changed or withdrawn this tool.');
    const { openapi, allowSlashes } = this.settings;
    // A declared URL's path is its operation's.
    const base = openapi ? this.url : new URL(`/${this.url.search}`, this.url);
    const allowsSlashes = allowSlashes.some((pattern) => matchesGlob(pattern, operation.id));
    const request = await requestOf(operation, job.arguments, base, allowsSlashes);
    const context = contextFor(this.settings, job.context);
    const headers = {
      accept: 'application/json, */*;q=0.8',
      ...this.headers,
      [CALL_HEADERS.idempotencyKey]: job.callId,
      [CALL_HEADERS.user]: job.user?.toWellFormed().replace(/[^!-$&-~]/gu, encodeURIComponent),
      [CALL_HEADERS.context]: context && headerOf("The run's context", asciiJson(context)),
      [CALL_HEADERS.token]: token,
      traceparent,
    };
    for (const [name, value] of Object.entries(headers))
      if (value !== undefined) request.headers.set(name, value);
    return request;
  }
}
