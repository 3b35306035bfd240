import type { Moment } from '@belay/durable';
import { asText, EMPTY_TALLY, type ImportedMessage } from '@belay/messages';
import { KnownValues } from '@belay/pii';
import { placeSpan } from '@belay/telemetry';
import { Map as PersistentMap } from 'immutable';
import { legacyOf, newClient } from './client/evolve-client.ts';
import type { RunErased, RunEvent, RunStarted } from './events.ts';
import { advance } from './evolve-steps.ts';
import { searchableOf, withText } from './feed/searchable.ts';
import { returnLease } from './model/lease.ts';
import { systemEntry } from './model/prompts.ts';
import { append, EMPTY_TRANSCRIPT } from './model/transcript.ts';
import { type ActiveRun, outputOf, type RunState, sightOf } from './state.ts';
import { handoverOf } from './thread/handover.ts';
import { wordsOf } from './thread/turns.ts';
import { effectsForParent, ownEffectsOf } from './tools/effects.ts';
import { outcomeOf } from './tools/team.ts';

const PREVIEW_CHARACTERS = 200;

export function evolve(run: RunState | undefined, event: RunEvent, at: Moment): RunState {
  const { tenant, id, now } = at;
  if (run?.ending && run.isErased) return run;
  if (event.type === 'run.erased') return erased(event, at);
  if (event.type === 'run.started') return started(event, at);
  if (event.type === 'run.refused') {
    const ending = { status: 'failed', error: event.error } as const;
    const { code: cause, message } = event.error;
    return {
      tenant,
      id,
      head: event.head,
      createdAt: now,
      spent: EMPTY_TALLY,
      ending,
      endedAt: now,
      report: { outcome: { kind: 'failed', cause, message }, hadEffects: false },
    };
  }
  if (!run || run.ending) throw new Error(`${event.type} came for a run that is not active.`);
  if (event.type !== 'run.ended') return advance(run, event, now);
  const { head, createdAt, preview, spent, remains, state, heard, sources, sight } = run;
  const { ending } = event;
  const said = ending.status === 'completed' ? outputOf(ending) : remains?.partialText;
  const handover = handoverOf(run, ending);
  const report = head.parent && {
    outcome: outcomeOf(run, ending),
    hadEffects: ownEffectsOf(run).length > 0,
    effects: effectsForParent(run),
  };
  return {
    tenant,
    id,
    head,
    createdAt,
    preview,
    searchable: run.searchable && withText(run.searchable, 'output', said),
    spent,
    remains,
    state,
    heard,
    sources,
    sight,
    ending,
    endedAt: now,
    handover,
    report,
    client: run.client && {
      reply: run.client.reply,
      changedTo: run.client.changedTo,
      legacy: legacyOf(run),
    },
    returned: returnLease(run).returned,
  };
}

function erased({ threadId }: RunErased, { tenant, id, now }: Moment): RunState {
  const head = {
    digest: '',
    agent: '',
    agentVersion: null,
    labels: {},
    starters: [],
    salt: '',
    span: placeSpan(undefined, id),
    firstModel: 0,
    thread: threadId === undefined ? undefined : { id: threadId, whenBusy: 'queue' as const },
  };
  const ending = { status: 'completed', output: null } as const;
  return {
    tenant,
    id,
    head,
    createdAt: now,
    spent: EMPTY_TALLY,
    ending,
    endedAt: now,
    isErased: true,
  };
}

/** A slice would keep the whole input in memory, so the characters are copied. */
const previewOf = (input: unknown): string =>
  [...asText(input).slice(0, 2 * PREVIEW_CHARACTERS)].slice(0, PREVIEW_CHARACTERS).join('');

export function started(
  {
    head,
    definition,
    input,
    context,
    state,
    vault = {},
    sent = [],
    files,
    effects,
    inherited,
    legacy,
    rewind,
  }: RunStarted,
  at: Moment,
): ActiveRun {
  // An outside agent's requests bring the messages, masked.
  const { outside } = definition;
  const imported = head.thread?.isImport && (input as ImportedMessage[]);
  const isMessage = !outside && !imported;
  const needsCheck = isMessage && Boolean(definition.input ?? definition.pii);
  const message = [
    ...(rewind?.note ? [{ role: 'user' as const, text: rewind.note }] : []),
    ...(isMessage && !needsCheck ? [{ role: 'user' as const, text: asText(input), files }] : []),
  ];
  const {
    entries = [systemEntry(definition), ...message],
    turns = 0,
    calls = [],
  } = inherited ?? {};
  const transcript = append(
    { ...EMPTY_TRANSCRIPT, segmentBytes: head.segmentBytes, bounds: outside && [] },
    entries,
  );
  return {
    tenant: at.tenant,
    id: at.id,
    head,
    createdAt: at.now,
    preview: previewOf(imported?.[0]?.text ?? (head.thread?.isChat ? wordsOf(input) : input)),
    searchable: searchableOf(input),
    sight: sightOf(definition),
    rewind: inherited ? undefined : rewind,
    imported,
    spent: EMPTY_TALLY,
    definition,
    context,
    transcript: {
      ...transcript,
      tokenBound: inherited?.tokenBound ?? transcript.tokenBound,
      turnBounds: inherited?.turnBounds ?? [],
    },
    step: calls.length > 0 ? { at: 'tools', calls } : { at: 'between' },
    eventCount: 1,
    cues: inherited || needsCheck || imported ? [] : [{ type: 'start', input }],
    memo: PersistentMap(Object.entries(inherited?.memo ?? {})),
    client: outside && newClient(definition),
    effects: legacy?.effects ?? [],
    settledEffects: 0,
    teamEffects: effects && { settled: effects, open: [], handedDown: effects.length },
    children: 0,
    kept: [],
    sent,
    ...inherited?.carried,
    state: definition.state && { ...definition.state.initial, ...state },
    chapter: inherited?.chapter,
    blocks: [],
    unchecked: inherited
      ? inherited.unchecked
      : needsCheck
        ? { stage: 'input', value: input }
        : undefined,
    files,
    isAnswerCut: false,
    vault: KnownValues.of(inherited?.vault ?? vault),
    excerpts: inherited?.excerpts ?? {},
    modelCalls: 0,
    turns,
    inheritedTurns: turns,
    inheritedSpend: (inherited ?? legacy)?.spent ?? EMPTY_TALLY,
    rejections: (inherited ?? legacy)?.rejections ?? {},
    repeatsOfRejected: 0,
    repairs: 0,
    isRepairing: inherited?.isRepairing ?? false,
    activeMs: 0,
    lastHeardAt: at.now,
  };
}
