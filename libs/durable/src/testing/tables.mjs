// Tables of given, when, then for a machine. docs/reference/test-suites.md shows a row.
import { describe, expect, it } from '@jest/globals';
import { BelayError } from '@belay/messages';

const START = Date.parse('2026-01-05T09:00:00Z');

// A step is an input, a list of steps, or a function of the scene that may give an input.

/** Time passes, and the machine hears nothing of it. */
export const wait = (ms) => (scene) => void (scene.now += ms);
export const tickAfter = (ms) => [wait(ms), { type: 'tick' }];
export const withFacts = (facts) => (scene) => void (scene.facts = { ...scene.facts, ...facts });

/** A row for each named step, in which it records nothing. */
export const ignoring = (given, steps) =>
  Object.fromEntries(
    Object.entries(steps).map(([name, when]) => [
      `ignores ${name}`,
      { given, when, then: { records: [] } },
    ]),
  );

const asStored = (value) => JSON.parse(JSON.stringify(value));

/** A message that has no type goes by its topic. */
const shown = (messages, omitted = []) =>
  messages
    .map(({ topic, yieldsTo, body }) => ({ type: topic, topic, yieldsTo, ...body }))
    .filter(({ type }) => !omitted.includes(type));

/** One machine, with no host, store or bus. */
class Scene {
  now = START;
  state;
  recorded = [];
  #sent = [];

  constructor(machine, { key, facts, nameOf, omits = [] }) {
    // Spans follow from the rest.
    Object.assign(this, { machine, key, facts, nameOf, omitted: ['traces', ...omits] });
  }

  /** The latest such message that it has owed, for a step to answer. */
  last(type, matches = () => true) {
    const message = this.#sent.findLast((one) => one.type === type && matches(one));
    if (!message) throw new Error(`The machine has owed no such ${type}.`);
    return message;
  }

  async inputOf(step) {
    return typeof step === 'function' ? step(this) : step;
  }

  /** Gives all that a row's `then` can name. */
  take(input) {
    const { machine, nameOf, omitted } = this;
    const at = { ...this.key, now: this.now };
    let events;
    if (this.state && machine.expire) this.state = machine.expire(this.state, this.now);
    try {
      events = asStored(machine.decide(this.state, input, at, this.facts));
    } catch (error) {
      if (error instanceof BelayError) return { refuses: error.code };
      throw error;
    }
    for (const event of events)
      this.state = machine.evolve ? machine.evolve(this.state, event, at) : event;

    const { state } = this;
    const owes = shown(state ? machine.owed(state, this.key) : [], omitted);
    const dueAt = state ? machine.dueAt(state, this.now) : null;
    this.recorded.push(...events);
    this.#sent.push(...owes);
    return {
      refuses: undefined,
      records: events.map((event) => (nameOf ? { ...event, type: nameOf(event) } : event)),
      owes,
      replies: shown(machine.reply?.(state, input, at) ?? [], omitted),
      dueIn: dueAt === null ? null : dueAt - this.now,
    };
  }
}

/** A list must be whole and in order. Each item is a type, or some of the fields. */
function check(outcome, then) {
  const wanted = { refuses: undefined };
  for (const [name, value] of Object.entries(then))
    wanted[name] = Array.isArray(value)
      ? value.map((item) => (typeof item === 'string' ? { type: item } : item))
      : value;
  expect(outcome).toMatchObject(wanted);
}

/** The events that the steps record. */
export async function historyOf(machine, options, steps) {
  const scene = new Scene(machine, options);
  for (const step of steps.flat(Infinity)) check(scene.take(await scene.inputOf(step)), {});
  return scene.recorded;
}

async function play(scene, { given = [], when, then, twice }) {
  const steps = [given, when].flat(Infinity);
  for (const step of steps.slice(0, -1)) {
    const input = await scene.inputOf(step);
    if (input) check(scene.take(input), {});
  }
  const input = await scene.inputOf(steps.at(-1));
  const first = scene.take(input);
  check(first, then);

  // Every message may arrive twice. Unless the row says otherwise, only the record differs.
  const second = scene.take(input);
  if (twice) check(second, twice);
  else expect(second).toEqual(first.refuses ? first : { ...first, records: [] });
}

/**
 * Gives `table(title, rows)`. The options are the machine's `key`, its first `facts`, the messages that it `omits` and, for a
 * machine that records whole rows, `nameOf`, which gives each a type.
 */
export const tablesOf = (machine, options) => (title, rows) =>
  describe(title, () => {
    for (const [name, row] of Object.entries(rows))
      it(name, () => play(new Scene(machine, options), row));
  });
