import type { Offer } from '@belay/access';
import {
  fetchOutside,
  type McpServerSettings,
  secretVariablesOf,
  withReferences,
} from '@belay/config';
import { systemClock } from '@belay/durable';
import { MCP_META, type ToolJob } from '@belay/messages';
import pRetry from 'p-retry';
import { contextFor, Scrubber } from '../outbound/disclosure.ts';
import { signerOf } from '../outbound/signer.ts';
import { UserTokens } from '../outbound/user-tokens.ts';
import { type Assignment, type Done, undone } from '../residents/resident.ts';
import type { CatalogInput } from './catalog-machine.ts';
import { describe, fateOf, isDropped, isLasting } from './failures.ts';
import { offerOf, problemOf } from './offers.ts';
import { doneOf } from './results.ts';
import type { Session } from './session.ts';
import type { Credentials } from './transports.ts';

/** A call is checked against a listing no older than this. */
const FRESH_MS = 1000;
const RELIST_EVERY_MS = 30_000;
const MAX_ERROR = 1000;
const MAX_STDERR = 500;

/** The SDK takes a while to load, and most installations have no use for it. */
let library: Promise<typeof import('./session.ts')> | undefined;

type Listed = { session: Session; offers: Offer[] };

/** This process's way to one server. It opens a new session whenever the last has failed. */
export class Connection {
  private session: Session | undefined;
  private listing: { done: Promise<Listed>; askedAt: number; isOpen: boolean } | undefined;
  private recorded = '';
  private refreshAt = Infinity;
  private failures = 0;
  private isClosed = false;
  private readonly credentials: Credentials;
  private readonly userTokens: UserTokens | undefined;
  /** The latest of OAuth's. An open call may still have the one before. */
  private ownTokens: string[] = [];

  constructor(
    private readonly server: string,
    private readonly settings: McpServerSettings & { folder: string },
    private readonly record: (news: CatalogInput) => Promise<unknown>,
  ) {
    const field = `mcpServers.${server}`;
    const line = { clock: systemClock, send: fetchOutside };
    this.credentials = { sign: signerOf(settings.secretEnv, `${field}.secretEnv`) };
    this.userTokens = settings.userToken && new UserTokens(line, server, settings.userToken, field);
  }

  /** Also brings the catalog up to date, whatever another replica has written there. */
  async refresh(): Promise<void> {
    this.recorded = '';
    if (!this.listing?.isOpen) this.listing = undefined;
    this.failures = await this.listed().then(
      () => 0,
      () => this.failures + 1,
    );
    const pauseMs = this.failures > 0 ? 500 * 2 ** this.failures : Infinity;
    this.refreshAt = performance.now() + Math.min(pauseMs, RELIST_EVERY_MS);
  }

  async refreshIfDue(): Promise<void> {
    if (performance.now() >= this.refreshAt) await this.refresh();
  }

  /** Sends it again only while it is known not to have run. */
  async call(assignment: Assignment): Promise<Done> {
    const { job, signal } = assignment;
    const { ownName: name, digest } = job.mcp as NonNullable<ToolJob['mcp']>;
    const params = { name, arguments: job.arguments, _meta: this.metaOf(assignment) };
    let done: Done | undefined;
    let isRepeat = false;
    const attempt = async (): Promise<void> => {
      const { session: shared, offers } = await this.listed();
      signal.throwIfAborted();
      const offer = offers.find((one) => one.ownName === name && one.definition.digest === digest);
      if (!offer) {
        const message = 'The server has changed or withdrawn this tool, so it was not called.';
        return void (done = undone(assignment, message));
      }
      const grant = await this.userTokens?.grantFor(assignment);
      if (grant && 'refusal' in grant) return void (done = undone(assignment, grant.refusal));
      // A server may keep state for a session, so no two users share one.
      const own = grant && (await this.sessionWith({ userToken: grant.token }));
      const session = own ?? shared;
      let isSent = false;
      try {
        await own?.open();
        signal.throwIfAborted();
        isSent = true;
        const answer = await session.call(params, offer.definition.inputSchema, signal);
        done = this.scrubberWith(grant?.token).done(doneOf(answer, job.isForClient));
      } catch (error) {
        const unsent = isLasting(error) ? 'refused' : 'undelivered';
        const fate = isSent ? fateOf(error, isRepeat) : unsent;
        isRepeat ||= isSent;
        // The operator should see a refused key now, and not at the next listing.
        if (isLasting(error) && !own) this.refreshAt = 0;
        if (fate === 'undelivered') {
          if (!own) session.retire();
          throw error;
        }
        const message = this.safeMessageOf(error, grant?.token);
        done =
          fate === 'unknown'
            ? { error: { message, outcomeUnknown: true } }
            : undone(assignment, message);
      } finally {
        void own?.end();
      }
    };
    await pRetry(
      () => attempt().catch((cause: unknown) => Promise.reject(new Error('', { cause }))),
      {
        retries: Infinity,
        minTimeout: 100,
        maxTimeout: 5000,
        signal,
        maxRetryTime: this.settings.timeoutSeconds * 1000,
        shouldRetry: ({ error }) => !this.isClosed && !isLasting(error.cause),
      },
    ).catch(() => undefined);
    const message = `The MCP server ${this.server} could not be reached, so nothing was done.`;
    return done ?? undone(assignment, message);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.session?.close();
  }

  private metaOf({ job, traceparent }: Assignment): Record<string, unknown> {
    const { secretEnv, sendUser = Boolean(secretEnv) } = this.settings;
    return {
      [MCP_META.idempotencyKey]: job.callId,
      [MCP_META.user]: sendUser ? job.user : undefined,
      [MCP_META.context]: contextFor(this.settings, job.context),
      traceparent,
    };
  }

  private async sessionWith(credentials: Credentials): Promise<Session> {
    const { Session } = await (library ??= import('./session.ts'));
    if (this.isClosed) throw new Error('Belay is stopping.');
    return new Session(this.settings, { sign: this.credentials.sign, ...credentials });
  }

  /** Its age counts from when it was asked for, since a slow one may tell of that moment. */
  private listed(since = performance.now() - FRESH_MS): Promise<Listed> {
    const { listing, session } = this;
    const isFresh = listing !== undefined && listing.askedAt >= since;
    if (listing?.isOpen)
      return isFresh ? listing.done : listing.done.then(() => this.listed(since));
    if (isFresh && !session?.isOver) return listing.done;
    const next = { done: this.list(), askedAt: performance.now(), isOpen: true };
    next.done.then(
      () => (next.isOpen = false),
      () => Object.assign(next, { isOpen: false, askedAt: -Infinity }),
    );
    return (this.listing = next).done;
  }

  private async list(hasDropped = false): Promise<Listed> {
    const isReused = this.session?.isOver === false;
    let listed: Listed;
    try {
      const session = isReused ? (this.session as Session) : await this.open();
      const offers = (await session.list()).map((tool) => offerOf(this.server, tool));
      listed = { session, offers };
    } catch (error) {
      this.session?.retire();
      // A forgotten session says nothing of the server, and nor does one dropped connection.
      if (isReused) return this.list(hasDropped);
      if (isDropped(error) && !hasDropped) return this.list(true);
      this.recorded = '';
      const stderr = this.scrubbed(this.session?.stderr.trim() ?? '').slice(-MAX_STDERR);
      if (!this.isClosed)
        await this.record({
          type: 'failed',
          error: `${this.safeMessageOf(error)} ${stderr}`.trim(),
        });
      throw error;
    }
    await this.recordChanges(listed.offers);
    return listed;
  }

  private async open(): Promise<Session> {
    const { clientCredentials } = await (library ??= import('./session.ts'));
    const { oauth } = this.settings;
    this.credentials.oauth ??=
      oauth &&
      clientCredentials(oauth, (token) => {
        this.ownTokens = [...new Set([token, ...this.ownTokens])].slice(0, 2);
      });
    const session = (this.session = await this.sessionWith(this.credentials));
    await session.open(
      () =>
        void this.listing?.done.then(
          () => this.refresh(),
          () => undefined,
        ),
    );
    return session;
  }

  private async recordChanges(offers: Offer[]): Promise<void> {
    const mark = JSON.stringify(offers.map(({ name, definition }) => [name, definition.digest]));
    if (mark === this.recorded) return;
    const checked = offers.map(async (offer) => ({ ...offer, problem: await problemOf(offer) }));
    await this.record({ type: 'listed', offers: await Promise.all(checked) });
    this.recorded = mark;
  }

  private safeMessageOf(error: unknown, userToken?: string): string {
    return this.scrubbed(describe(error), userToken).slice(0, MAX_ERROR);
  }

  private scrubbed(text: string, userToken?: string): string {
    return withReferences(this.scrubberWith(userToken).text(text), this.settings);
  }

  private scrubberWith(userToken?: string): Scrubber {
    return new Scrubber(secretVariablesOf(this.settings), [userToken, ...this.ownTokens]);
  }
}
