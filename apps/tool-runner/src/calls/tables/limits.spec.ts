import { claim, deny, erase, finished, granted, inquire, lapse, operator } from './steps.mjs';
import { PAID, QUESTION, settle, table, withdraw } from './steps.mjs';

const kept = { type: 'limit.close', grant: 7, isKept: true };
const freed = { type: 'limit.close', grant: 7, isKept: false };
const neverUsed = { type: 'limit.close', grant: null, isKept: false };
const REFUSED = finished({ kind: 'refused', code: 'limit_exceeded' });
const claimed = [granted(), claim()];

table("a tool call's hold on a limit", {
  'stays counted when the call succeeds': {
    given: claimed,
    when: settle(),
    then: { owes: [PAID, kept] },
  },
  'is freed when the call fails': {
    given: claimed,
    when: settle({ error: { message: 'No.' } }),
    then: { owes: [finished('failed'), freed] },
  },
  'is freed when the call is withdrawn in the queue': {
    given: granted(),
    when: withdraw,
    then: { owes: [finished('withdrawn'), freed] },
  },
  'counts while the result is lost': {
    given: claimed,
    when: lapse,
    then: { owes: [...QUESTION, { type: 'limit.keep', grant: 7 }] },
  },
  'is freed when an operator finds that the call failed': {
    given: [claimed, lapse],
    when: operator('failed', { reason: 'It never arrived.' }),
    then: { owes: [finished('failed'), freed] },
  },
  'stays counted when nobody learns what happened': {
    given: [claimed, withdraw],
    when: lapse,
    then: { owes: [finished('unknown'), kept] },
  },
  'stays counted through an erasure': {
    given: [claimed, settle()],
    when: erase,
    then: { owes: ['tool.finished', kept] },
    twice: { owes: ['tool.finished', kept] },
  },
  'stays free through an erasure': {
    given: [granted(), withdraw],
    when: erase,
    then: { owes: ['tool.finished', freed] },
    twice: { owes: ['tool.finished', freed] },
  },
  'stays open when the ledger asks about a call that a worker has': {
    given: claimed,
    when: inquire,
    then: { records: [], replies: [] },
  },
  'is closed under its first grant when a second comes': {
    given: [claimed, settle()],
    when: granted({}, 8),
    then: { records: [], replies: [PAID, kept, kept] },
  },
  'is freed when it comes after a withdrawal': {
    given: withdraw,
    when: granted(),
    then: { records: [], replies: [finished('withdrawn'), neverUsed] },
  },
  'is freed when the ledger asks about a call that never ran': {
    given: withdraw,
    when: inquire,
    then: { records: [], replies: [finished('withdrawn'), neverUsed] },
  },
});

table('a tool call that the ledger denies', {
  'tells the run why': {
    when: deny,
    then: { records: ['closed'], owes: [REFUSED], replies: [REFUSED] },
  },
  'is not queued by a later grant': {
    given: deny,
    when: granted(),
    then: { records: [], replies: [REFUSED, neverUsed] },
  },
});
