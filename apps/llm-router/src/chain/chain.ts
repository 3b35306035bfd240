import { allowsModel, pausesOver, TenantSettings } from '@belay/access';
import { Config, type ModelSettings, PriceList } from '@belay/config';
import { Durable } from '@belay/durable';
import { Files } from '@belay/files';
import {
  type Charge,
  type FileKind,
  filesOf,
  type ModelAttempt,
  type ModelOutcome,
  type Price,
  type TimedAttempt,
  type TokenUsage,
} from '@belay/messages';
import type { Release } from '@belay/work';
import { Injectable } from '@nestjs/common';
import type { Admission } from '../breaker/breaker-machine.ts';
import { Breakers } from '../breaker/breakers.ts';
import type { CallResult } from '../calls/state.ts';
import { partOfHeap } from '../heap.ts';
import { whyEmpty } from '../providers/endings.ts';
import { type Listener, type Prompt, ProviderFailure } from '../providers/provider.ts';
import { Providers } from '../providers/providers.ts';
import { ModelQueues } from '../queue/model-queues.ts';
import { hasLimits } from '../queue/slots-machine.ts';
import { fittedTo, unacceptedBy } from './attachments.ts';
import { attempt, Stopped } from './attempt.ts';
import { CallMemory, releaseOnceEntered, type ReplyRoom } from './call-memory.ts';
import { chargeOfAnswer, chargeOfLoss, type Granted } from './charges.ts';
import { MAX_FILES_MB, PromptFiles } from './prompt-files.ts';

/** Shorter silences say more about an agent's own time limit than about the model. */
const TELLING_SILENCE_MS = 30_000;
/** How providers guess a prompt's tokens from its bytes, for their rate limits. */
const BYTES_IN_A_TOKEN = 4;
const LARGE_ANSWER = 300_000;
/** It is parsed, sent on and stored in its run. */
const COPIES_OF_AN_ANSWER = 3;

export interface ChainRequest extends Granted {
  tenant: string;
  prompt: Prompt;
  /** Aborts when the run withdraws the call. */
  signal: AbortSignal;
  onText(text: string): void;
  onThought?: Listener['onThought'];
  /** Stores what a crash would cost from now on (nothing, while the call only waits), and how far the chain has got. */
  risk(charge: Charge | null, passed: TimedAttempt[]): Promise<void>;
}

/** A request at one model of its chain. */
type ModelRequest = ChainRequest & { index: number; passed: TimedAttempt[]; room: ReplyRoom };

/** What came of one model. Without an `outcome` the next one is tried. */
interface Step {
  tried?: Pick<TimedAttempt, 'result' | 'detail'> & { start?: number };
  outcome?: ModelOutcome;
  charge?: Charge;
  activeMs?: number;
  /** How the call fails if every model refuses it in this way. */
  refusal?: ModelOutcome;
}

const INTERRUPTED: Step = { outcome: { kind: 'interrupted' } };
const skipped = (detail: string): Step => ({ tried: { result: 'skipped', detail } });

/** Moves down a chain of models past failures that cost nothing. One hold pays for one that may not. */
@Injectable()
export class Chain {
  private prices: Promise<PriceList> | undefined;
  private readonly memory = new CallMemory({ prompts: partOfHeap(8), replies: partOfHeap(32) });
  private readonly files: PromptFiles;

  constructor(
    private readonly durable: Durable,
    private readonly config: Config,
    private readonly providers: Providers,
    private readonly breakers: Breakers,
    private readonly queues: ModelQueues,
    private readonly tenants: TenantSettings,
  ) {
    this.files = new PromptFiles(new Files(durable.store.blobs));
  }

  /** Whether a call to this model waits in a queue before it is sent. */
  queuesFor(model: string): boolean {
    return hasLimits(this.config.model(model) ?? {});
  }

  /** For the first models of calls that are being claimed. */
  readBreakersAhead(models: Set<string>): void {
    for (const model of models) if (this.config.model(model)) this.breakers.readAhead(model);
  }

  /** The call first waits for room, which costs it neither money nor time. */
  async call(request: ChainRequest): Promise<CallResult> {
    const { tenant, signal, grant } = request;
    const hasFiles = request.prompt.entries.some((entry) => filesOf(entry).length > 0);
    const room = this.memory.forReplies(tenant);
    let entered: Promise<Release> | undefined;
    let prompt = request.prompt;
    try {
      try {
        const files = hasFiles ? await this.files.weighed(tenant, prompt) : { prompt, bytes: 0 };
        if (!files) return this.withTooManyFiles(request);
        // A hold counts a token for each byte of text.
        const bytes = grant.worstCase.inputTokens + files.bytes;
        const entry = this.memory.forPrompt(tenant, bytes, signal);
        ({ entered } = entry);
        await (entry.isWaiting ? Promise.all([entered, request.risk(null, [])]) : entered);
        if (hasFiles) prompt = await this.files.loaded(tenant, files.prompt);
      } catch (err) {
        return this.unsent(request, err);
      }
      return await this.paced(tenant, await this.tryModels({ ...request, prompt, room }));
    } finally {
      room.release();
      releaseOnceEntered(entered);
    }
  }

  /** No model is asked, so nothing is charged, and the run backs off and asks again. */
  skipAll(models: string[], detail: string): CallResult {
    const attempts = this.noneAsked(models, 'skipped', detail);
    return { outcome: { kind: 'unanswered' }, attempts, charge: null, activeMs: 0 };
  }

  /** A large answer keeps its room until its tenant's turn to send it. */
  private async paced(tenant: string, result: CallResult): Promise<CallResult> {
    const { outcome } = result;
    const { text = '', calls = [] } = outcome.kind === 'answered' ? outcome.answer : {};
    const size = calls.reduce((sum, call) => sum + call.arguments.length, text.length);
    const delayMs =
      size > LARGE_ANSWER && this.durable.rate?.take(tenant, size * COPIES_OF_AN_ANSWER);
    if (delayMs) await new Promise<void>((resume) => this.durable.clock.after(delayMs, resume));
    return result;
  }

  /** As a provider's refusal would, this has the run compact its conversation. */
  private withTooManyFiles({ call }: ChainRequest): CallResult {
    const message = `The conversation's files have over ${MAX_FILES_MB} MB. Give fewer or smaller ones.`;
    const error = { code: 'model_request_rejected', message } as const;
    const attempts = this.noneAsked(call.models.slice(0, 1), 'overflow', message);
    return { outcome: { kind: 'failed', error }, attempts, charge: null, activeMs: 0 };
  }

  private unsent({ tenant, call, signal }: ChainRequest, err: unknown): CallResult {
    if (signal.aborted)
      return { outcome: { kind: 'interrupted' }, attempts: [], charge: null, activeMs: 0 };
    this.durable.log.error({ err, tenant }, 'a prompt could not be loaded');
    return this.skipAll(call.models, 'The prompt could not be loaded.');
  }

  private noneAsked(
    models: string[],
    result: ModelAttempt['result'],
    detail: string,
  ): TimedAttempt[] {
    const now = this.durable.clock.now();
    return models.map((model) => ({ model, result, detail, start: now, end: now }));
  }

  private async tryModels(request: ChainRequest & Pick<ModelRequest, 'room'>): Promise<CallResult> {
    const { models } = request.call;
    const attempts: TimedAttempt[] = [];
    const unaccepted: FileKind[] = [];
    const refusals: ModelOutcome[] = [];
    for (const [index, model] of models.entries()) {
      // The ledger held nothing for a model that its own belay.yaml lacks.
      const settings = request.grant.undeclared.includes(model)
        ? undefined
        : this.config.model(model);
      const kind = settings && unacceptedBy(settings, request.prompt);
      if (kind) unaccepted.push(kind);
      const step =
        settings && !kind
          ? await this.admit({ ...request, index, passed: [...attempts] }, model, settings)
          : skipped(kind ? `It takes no ${kind}.` : 'It is no longer in belay.yaml.');
      const { tried, outcome, charge = null, activeMs = 0 } = step;
      const end = this.durable.clock.now();
      const requested = settings && 'model' in settings ? settings.model : undefined;
      if (tried)
        attempts.push({
          model,
          provider: settings?.provider,
          requested,
          start: end,
          end,
          ...tried,
        });
      if (outcome) return { outcome, attempts, charge, activeMs };
      if (step.refusal) refusals.push(step.refusal);
    }
    const refusal = refusals.at(-1);
    if (refusal && refusals.length + unaccepted.length === models.length && !request.call.isRest)
      return { outcome: refusal, attempts, charge: null, activeMs: 0 };
    if (unaccepted.length === models.length && !request.call.isRest) {
      const message = `None of ${models.join(', ')} takes this ${unaccepted[0]}. Add a model that does, or say so under its accepts in belay.yaml.`;
      const error = { code: 'model_request_rejected', message } as const;
      return { outcome: { kind: 'failed', error }, attempts, charge: null, activeMs: 0 };
    }
    const pausedUntil = Math.min(
      ...models.map((model) => this.breakers.lastKnown(model)?.pausedUntil ?? 0),
    );
    return { outcome: { kind: 'unanswered', pausedUntil }, attempts, charge: null, activeMs: 0 };
  }

  private async admit(
    request: ModelRequest,
    model: string,
    settings: ModelSettings,
  ): Promise<Step> {
    const { tenant, signal, grant } = request;
    const objection = await this.objectionTo(request, model);
    if (objection) return objection;
    const admission = await this.breakers.admit(model, settings.breaker);
    if (!admission) return this.keptOut(model);
    if (!hasLimits(settings)) return this.ask(request, settings, admission);

    await request.risk(null, request.passed);
    const { inputTokens, outputTokens } = grant.worstCase;
    const tokens = inputTokens / BYTES_IN_A_TOKEN + outputTokens;
    const entry = await this.queues.enter(model, settings, {
      tenant,
      tokens,
      signal,
      isProbe: admission.isProbe,
    });
    if (entry !== 'admitted') return entry === 'down' ? this.keptOut(model) : INTERRUPTED;
    return this.ask(request, settings, admission).finally(() => this.queues.leave(model));
  }

  /** Why the call may not go to this model now, whatever the model's health. */
  private async objectionTo(
    { tenant, call, signal }: ChainRequest,
    model: string,
  ): Promise<Step | undefined> {
    const settings = await this.tenants.current(tenant).catch(() => undefined);
    if (signal.aborted) return INTERRUPTED;
    if (!settings) return skipped("The tenant's settings could not be read.");
    if (pausesOver(settings, call).length > 0) return { outcome: { kind: 'paused' } };
    return allowsModel(settings, model)
      ? undefined
      : skipped("The tenant's policy does not allow it.");
  }

  private keptOut(model: string): Step {
    const { nextProbeAt, lastFailure } = this.breakers.lastKnown(model) ?? {};
    if (!nextProbeAt) return skipped('It has asked for a pause.');
    return skipped(lastFailure?.isOutOfCredit ? 'It is out of credit.' : 'Its breaker is open.');
  }

  private async ask(
    request: ModelRequest,
    settings: ModelSettings,
    admission: Admission,
  ): Promise<Step> {
    const { clock } = this.durable;
    const { call, prompt, signal, onText, onThought, index, room } = request;
    const provider = await this.providers.of(admission.model, settings);
    const loss = chargeOfLoss(request, index);
    await request.risk(loss, request.passed);
    // Again, since the call may have waited long in a queue.
    const objection = await this.objectionTo(request, admission.model);
    if (objection) return objection;

    const [start, since] = [clock.now(), clock.steady()];
    let waitedMs = 0;
    const onWaited = (ms: number): void => void (waitedMs += ms);
    const { activeMsLeft } = call;
    const terms = { deadlines: settings, activeMsLeft, signal, onText, onThought, room, onWaited };
    const result = await attempt(provider, fittedTo(settings, prompt), clock, terms);
    const activeMs = clock.steady() - since - waitedMs;
    const tried = (how: ModelAttempt['result'], detail?: string): Step['tried'] => ({
      result: how,
      detail,
      start,
    });

    if (result instanceof Stopped) {
      const hung = result.cause === 'out_of_time' && result.wasSilent;
      const detail = hung
        ? 'No first token in the time that the run had left.'
        : 'The run stopped the call.';
      if (hung && activeMs >= TELLING_SILENCE_MS) await this.breakers.failed(admission, { detail });
      const lost = { tried: tried('lost', detail), charge: loss };
      // With another model to ask, the silence was an outage, which is not the run's own time.
      if (hung && index < call.models.length - 1)
        return { ...lost, outcome: { kind: 'unanswered' } };
      return { ...lost, outcome: { kind: 'interrupted', said: result.said }, activeMs };
    }
    const unusable = (
      detail: string,
      usage: TokenUsage | undefined,
      price?: Price | null,
    ): Step => ({
      tried: tried('unusable', detail),
      outcome: { kind: 'unanswered' },
      charge: { ...chargeOfAnswer(request, index, usage, price), purpose: 'failure' },
      activeMs,
    });
    if (!(result instanceof ProviderFailure)) {
      await this.breakers.answered(admission);
      const { answer, usage, tier } = result;
      const price =
        tier && !settings.price
          ? (await (this.prices ??= PriceList.load(this.config))).priceOf(
              admission.model,
              start,
              tier,
            )
          : undefined;
      // A script says what it was told to, a run can do without an aside, and an outside agent judges for itself.
      const mayBeEmpty = settings.provider === 'scripted' || (call.aside ?? call.view);
      const why = !mayBeEmpty && whyEmpty(answer, prompt.maxOutputTokens);
      if (why) return unusable(why, usage, price);
      const charge = chargeOfAnswer(request, index, usage, price);
      return { tried: tried('answered'), outcome: { kind: 'answered', answer }, charge, activeMs };
    }

    const { kind, message: detail, signs } = result;
    if (kind === 'unusable') {
      await this.breakers.answered(admission);
      return signs.isFree ? { tried: tried(kind, detail) } : unusable(detail, signs.usage);
    }
    if (kind === 'rejected' || kind === 'overflow') {
      // The model is up. Otherwise one tenant's bad prompts could use up every probe.
      if (admission.isProbe) await this.breakers.answered(admission);
      const error = {
        code: 'model_request_rejected',
        message: `${admission.model}: ${detail}`,
      } as const;
      const failed = { kind: 'failed', error } as const;
      const ending = signs.isOfThisModel ? { refusal: failed } : { outcome: failed, activeMs };
      return { tried: tried(kind, detail), ...ending };
    }
    await this.breakers.failed(admission, {
      detail,
      retryAfterMs: signs.retryAfterMs,
      isOutOfCredit: signs.isOutOfCredit,
    });
    const ending: Step = kind === 'lost' ? { outcome: { kind: 'unanswered' }, charge: loss } : {};
    return { tried: tried(kind, detail), ...ending };
  }
}
