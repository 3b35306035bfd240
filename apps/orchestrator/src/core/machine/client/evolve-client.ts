import { addTallies, EMPTY_TALLY, indexesIn, tallyOf } from '@belay/messages';
import { Map as PersistentMap } from 'immutable';
import type { Pinned, PinnedTool } from '../../../agents/tools/pinned.ts';
import type { StepEvent } from '../events.ts';
import { spentAgainstCap } from '../model/caps.ts';
import { append } from '../model/transcript.ts';
import { type ActiveRun, callsOf } from '../state.ts';
import { MAX_HANDED_ON } from '../tools/effects.ts';
import { changedArgumentsOf } from '../tools/evolve-calls.ts';
import { withSent } from '../tools/shown.ts';
import { isCounted, waitsForPerson } from './client-calls.ts';
import type {
  Client,
  ClientEvent,
  ClientReplied,
  ClientRequested,
  Legacy,
  OpenRequest,
  SystemEntry,
} from './client-state.ts';
import { digestOfAnswer } from './digests.ts';
import { lengthOf } from './prompt-view.ts';

const REPAIR_ATTEMPTS = 2;
/** For a lost result, whose question does not expire. */
const COLLECT_SECONDS = 1800;
/** Between the answers of one reply. */
export const BETWEEN_ANSWERS = '\n\n';

export const newClient = (agent: Pinned): Client => ({
  agent,
  known: PersistentMap(),
  heads: {},
  replies: [],
});

export const legacyOf = (run: ActiveRun): Legacy => ({
  spent: spentAgainstCap(run),
  effects: run.effects.filter(({ mayRepeat }) => !mayRepeat).slice(-MAX_HANDED_ON),
  rejections: run.rejections,
});

/** A client cannot mark its tools. The agent may, under their names. */
function toolsOf(agent: Pinned, heads: SystemEntry[], guarded: string[]): PinnedTool[] {
  return heads
    .flatMap(({ tools }) => tools)
    .map(({ name, inputSchema }) => {
      const { oncePer, readOnly, repeatable } = agent.tools.find((one) => one.name === name) ?? {};
      const mayRepeat = !readOnly && (repeatable ?? !guarded.includes(name));
      const marks = { oncePer, readOnly, repeatable: mayRepeat, idempotent: false };
      return { kind: 'client', name, inputSchema, leaseSeconds: 30, ...marks };
    });
}

function definitionFor(agent: Pinned, heads: SystemEntry[], event: ClientRequested): Pinned {
  if (agent.outside?.tool) return agent;
  const { maxOutputTokens, isLive: stream, checksSchema, guarded } = event;
  const schema = checksSchema && heads.find(({ outputSchema }) => outputSchema)?.outputSchema;
  const own = schema ? { schema, processors: [], repairAttempts: REPAIR_ATTEMPTS } : undefined;
  const tools = toolsOf(agent, heads, guarded);
  return { ...agent, tools, maxOutputTokens, stream, output: agent.output ?? own };
}

function afterRequest(run: ActiveRun, client: Client, event: ClientRequested): Partial<ActiveRun> {
  const { ticket, fingerprint, by, isLive, keepsOpen, head, history, marks, added } = event;
  const length = lengthOf(run.transcript);
  const heads = { ...client.heads };
  added.forEach(({ entry }, i) => {
    if (entry.role === 'system' && !entry.text) heads[length + i] = entry;
  });
  const inUse = indexesIn(head).flatMap((index) => heads[index] ?? []);
  const embeds = inUse.some((entry) => entry.client?.embeds);
  const definition = definitionFor(client.agent, inUse, event);
  const request: OpenRequest = {
    ...{ ticket, fingerprint, by, isLive, keepsOpen, head, history, marks, embeds },
    start: length + added.length,
    isAttended: true,
    answers: [],
    usage: EMPTY_TALLY,
  };
  const known = client.known.merge(added.map(({ digest }, i) => [digest, length + i]));
  return {
    client: { ...client, known, heads, request },
    // Vectors are no text to check or to mask.
    definition: embeds ? { ...definition, output: undefined, pii: undefined } : definition,
    transcript: append(
      run.transcript,
      added.map(({ entry }) => entry),
    ),
    ...withSent(run, event.sent ?? []),
    cues: client.replies.length === 0 ? run.cues : [{ type: 'results' }],
    // Turns, time and repairs count for each request. A call needs no turn after it.
    inheritedTurns: run.turns + 1,
    activeMs: 0,
    repairs: 0,
    repeatsOfRejected: 0,
  };
}

function afterReply(run: ActiveRun, client: Client, event: ClientReplied): Partial<ActiveRun> {
  const { ticket, answers, usage, isLive, history, start } = client.request as OpenRequest;
  const said = (isLive ? answers : answers.slice(-1)).map(({ text }) => text).filter(Boolean);
  const text = event.text ?? said.join(BETWEEN_ANSWERS);
  const all = callsOf(run);
  const calls = all
    .filter((call) => isCounted(run, call))
    .map(({ ref, tool, arguments: args }) => ({ ref, tool, arguments: args }));
  const echo = {
    range: [start, lengthOf(run.transcript)] as [number, number],
    refs: all.map(({ ref }) => ref),
  };
  const reply = {
    ticket,
    number: client.replies.length,
    text,
    calls,
    finish: event.finish,
    isLive,
    answers,
    usage,
  };
  const released = all.map((call) =>
    isCounted(run, call) ? { ...call, isReleased: true as const, notice: undefined } : call,
  );
  // An equal answer may stand elsewhere in the history, and must keep its place.
  const digest = digestOfAnswer(text, calls);
  const known = client.known.has(digest) ? client.known : client.known.set(digest, echo);
  return {
    client: {
      ...client,
      known,
      reply,
      request: undefined,
      replies: [...client.replies, { history, echo }],
    },
    step: all.length > 0 ? { at: 'tools', calls: released } : { at: 'between' },
    cues: [],
    unchecked: undefined,
  };
}

const withRequest = (client: Client, changes: Partial<OpenRequest>): Pick<ActiveRun, 'client'> => ({
  client: { ...client, request: client.request && { ...client.request, ...changes } },
});

export function afterClientEvent(run: ActiveRun, event: ClientEvent): Partial<ActiveRun> {
  const client = run.client as Client;
  switch (event.type) {
    case 'client.requested':
      return afterRequest(run, client, event);
    case 'client.replied':
      return afterReply(run, client, event);
    case 'client.joined':
      return withRequest(client, { ticket: event.ticket, isAttended: !waitsForPerson(run) });
    case 'client.left':
      return withRequest(client, { ticket: undefined, isAttended: false });
  }
}

/** What any run's events mean for its client. */
export function clientAfter(run: ActiveRun, client: Client, event: StepEvent): Partial<ActiveRun> {
  const { answers = [], usage = EMPTY_TALLY } = client.request ?? {};
  if (event.type === 'model.answered') {
    const { id, text, shownText = text, native, charge } = event;
    return withRequest(client, {
      answers: [...answers, { id, text: shownText, native }],
      usage: charge ? addTallies(usage, tallyOf(charge)) : usage,
    });
  }
  if (event.type === 'approval.requested') {
    const seconds = Math.min(...event.by.map(({ expiresInSeconds }) => expiresInSeconds));
    return withRequest(client, { isAttended: false, collectMs: Math.ceil(seconds * 1000) });
  }
  if (event.type === 'tool.noticed' && event.notice.kind === 'outcome_unknown')
    return withRequest(client, { collectMs: COLLECT_SECONDS * 1000 });
  if (event.type !== 'tool.finished') return {};
  if (run.definition.outside?.tool)
    return { client: { ...client, changedTo: callsOf(run).map(changedArgumentsOf)[0] } };
  if (!event.digest) return {};
  // A turn's results enter the transcript together, in the order of its calls.
  const index = lengthOf(run.transcript) + callsOf(run).findIndex(({ id }) => id === event.callId);
  return { client: { ...client, known: client.known.set(event.digest, index) } };
}
