import { type Effect, isWorkflow, parseJson } from '@belay/messages';
import { digestOf, withDefaults } from '@belay/rules';
import type { PinnedTool } from '../../../agents/tools/pinned.ts';
import { identityOf, isReadingStep } from '../body/own-steps.ts';
import type { CallFinished } from '../events.ts';
import type { ActiveRun, Call } from '../state.ts';

// The calls that a run and its team have carried out, which must not be made again.

/** A child is told of no more, and tells of no more. */
export const MAX_HANDED_ON = 1000;

/** The tool of an effect that is not known yet. No real one has this name. */
export const ANY_TOOL = '*';

export const callDigestOf = (tool: string, args: unknown): string => digestOf([tool, args]);

export const pinnedOf = ({ definition }: ActiveRun, name: string): PinnedTool | undefined =>
  definition.tools.find((tool) => tool.name === name);

/** A turn of many calls compares each with all the others. */
const knownDigests = new WeakMap<object, string[]>();

/** As it was written, and with its defaults, which mean the same call. */
export function digestsOf(run: ActiveRun, tool: string, args: object): string[] {
  let digests = knownDigests.get(args);
  if (!digests) {
    const spellings = new Set([args, withDefaults(pinnedOf(run, tool)?.inputSchema, args)]);
    digests = [...spellings].map((one) => callDigestOf(tool, identityOf(run, tool, one)));
    knownDigests.set(args, digests);
  }
  return digests;
}

export const overlap = (some: string[], others: string[]): boolean =>
  some.some((digest) => others.includes(digest));

/** Only a worker is given the state. */
export const stateDigestOf = (run: ActiveRun, { kind }: PinnedTool): string | undefined =>
  run.state && !kind ? digestOf(run.state) : undefined;

export const toolDigestOf = ({ description, inputSchema }: PinnedTool): string =>
  digestOf([description, inputSchema]).slice(0, 16);

export const workDigestOf = ({ head, body }: ActiveRun): string =>
  digestOf([head.agent, body?.inputDigest]).slice(0, 16);

const isInTeam = ({ head, definition }: ActiveRun): boolean =>
  Boolean(head.parent ?? definition.delegates);

/** What follows is another try at the work. */
export function retrying(run: ActiveRun): Pick<ActiveRun, 'settledEffects' | 'teamEffects'> {
  const { settled = [], open = [], handedDown = 0 } = run.teamEffects ?? {};
  return {
    settledEffects: run.effects.length,
    teamEffects: run.teamEffects && { settled: [...settled, ...open], open: [], handedDown },
  };
}

/** Code may mean to make one call several times, so its `nth` is answered by the nth that was made. */
export function settledEffectOf(
  run: ActiveRun,
  { tool, nth = 0 }: Pick<Call, 'tool' | 'nth'>,
  args: object,
): Effect | undefined {
  const ofTeam = run.teamEffects?.settled ?? [];
  if (run.settledEffects === 0 && ofTeam.length === 0) return undefined;
  const own = digestsOf(run, tool, args);
  // A workflow starts a child that failed again, or no resumption could get past it.
  const startsAgain = isWorkflow(run.definition) && pinnedOf(run, tool)?.kind === 'agent';
  const others = ofOtherWork(run);
  return [...ofTeam, ...run.effects.slice(0, run.settledEffects)].filter((effect) => {
    const { digests, isOfTeam, mayRepeat, isOfFork } = effect;
    const isTaken = !isOfTeam && !(startsAgain && mayRepeat && !isOfFork);
    return isTaken && overlap(digests, own) && !others.includes(effect);
  })[nth];
}

/** What a child with a body was handed from one that failed on another input. An equal call may be meant anew. */
export function ofOtherWork(run: ActiveRun): Effect[] {
  const { settled = [], handedDown = 0 } = run.teamEffects ?? {};
  if (handedDown === 0 || !run.body || !run.head.parent) return [];
  const own = workDigestOf(run);
  return settled
    .slice(0, handedDown)
    .filter(({ workDigest = own, isOfFork }) => workDigest !== own && !isOfFork);
}

/** Gives each call of a piece of code its place among the equal ones. */
export function numbered<Given extends { tool: string; arguments: string }>(
  calls: Given[],
  before: Record<string, number> = {},
): { calls: (Given & { nth: number })[]; counts: Record<string, number> } {
  const counts = { ...before };
  const digestOfText = ({ tool, arguments: text }: Given): string => {
    try {
      return callDigestOf(tool, parseJson(text));
    } catch {
      return callDigestOf(tool, text);
    }
  };
  return {
    calls: calls.map((call) => {
      const digest = digestOfText(call);
      counts[digest] = (counts[digest] ?? 0) + 1;
      return { ...call, nth: counts[digest] - 1 };
    }),
    counts,
  };
}

function effectOf(run: ActiveRun, call: Call, event: CallFinished): Effect | undefined {
  const { tool, trail } = call;
  const source = { runId: run.id, seq: run.eventCount + 1 };
  // A model remembers an answer or an event. Code that throws does not.
  if (call.phase === 'wait' && call.digest && !event.error)
    return { tool, digests: [call.digest], idempotencyKey: call.id, source, isWait: true };
  const order = call.phase === 'tool' ? call : undefined;
  // A trial repeats no call that a real run would not.
  const args = event.isStubbed ? (event.arguments as object) : order?.arguments;
  const hasActed = event.child ? event.child.hadEffects : !event.error || event.mayHaveActed;
  const pinned = pinnedOf(run, tool);
  if (!args || !hasActed || !pinned || pinned.readOnly) return undefined;
  if (isReadingStep(run, tool, args)) return undefined;
  const spellings = trail.isModified ? [args, trail.proposed as object] : [args];
  // The next child goes on from what the failed one did.
  const mayRepeat = pinned.repeatable || (event.child && event.error);
  return {
    tool,
    digests: spellings.flatMap((one) => digestsOf(run, tool, one)),
    idempotencyKey: order?.idempotencyKey ?? call.id,
    source,
    ...(mayRepeat && { mayRepeat: true }),
    ...(isInTeam(run) && { toolDigest: toolDigestOf(pinned) }),
    ...(run.body && run.head.parent && { workDigest: workDigestOf(run) }),
    ...(run.state && { stateDigest: stateDigestOf(run, pinned) }),
  };
}

export function afterEffects(run: ActiveRun, call: Call, event: CallFinished): Partial<ActiveRun> {
  const effect = effectOf(run, call, event);
  const ofChild = event.child?.effects;
  const { settled = [], open = [], handedDown = 0, retaken } = run.teamEffects ?? {};
  // Whoever takes over from a child that failed is another try.
  const teamEffects =
    ofChild &&
    (event.error
      ? { handedDown, retaken, open, settled: [...settled, ...ofChild] }
      : { handedDown, retaken, settled, open: [...open, ...ofChild] });
  return {
    ...(effect && { effects: [...run.effects, effect] }),
    ...(teamEffects && { teamEffects }),
  };
}

export const ownEffectsOf = (run: ActiveRun): Effect[] =>
  run.effects.filter(({ isWait }) => !isWait);

const handedOn = (effects: Effect[]): Effect[] | undefined =>
  effects.length > 0 ? effects.filter(({ isWait }) => !isWait).slice(-MAX_HANDED_ON) : undefined;

/** A model may ask a delegate for what has been done, in other words. A workflow means each of its steps. */
export function effectsForChild(run: ActiveRun): Effect[] | undefined {
  const { settled = [], open = [] } = run.teamEffects ?? {};
  const ofThisTry = (
    isWorkflow(run.definition) ? [] : [...open, ...run.effects.slice(run.settledEffects)]
  )
    .filter(({ mayRepeat, stateDigest }) => !mayRepeat && !stateDigest)
    .map((effect) => ({ ...effect, isOfTeam: true }));
  return handedOn([...ofThisTry, ...settled, ...run.effects.slice(0, run.settledEffects)]);
}

export function effectsForParent(run: ActiveRun): Effect[] | undefined {
  const { settled = [], open = [], handedDown = 0 } = run.teamEffects ?? {};
  return handedOn([...settled.slice(handedDown), ...open, ...run.effects]);
}
