import { asText, type OfferedTool, READ_RESULT } from '@belay/messages';
import { Redactor, type Vault } from '@belay/pii';
import { findInjection, movable, spend } from '@belay/rules';
import { ALREADY_DONE, type Circumstances, toolResultText } from '../machine/model/prompts.ts';
import type { ActiveRun } from '../machine/state.ts';
import type { Arguments, CallError, CallResult, Presentation } from '../machine/tools/verdicts.ts';

// What a model is shown of a tool's result: masked, screened, and no longer than its agent allows.

/** So that an injection cannot hide across the edge of an excerpt. */
const SCREEN_MARGIN = 300;
const OLD_RESULT_CHARACTERS = 2000;
const STEPS_IN_A_CHARACTER = 5;

export const READ_TOOL: OfferedTool = {
  name: READ_RESULT,
  description: 'Reads on in a tool result of which you were given an excerpt.',
  inputSchema: {
    type: 'object',
    required: ['ref', 'offset'],
    properties: { ref: { type: 'string' }, offset: { type: 'integer', minimum: 0 } },
  },
};

export function redactorOf({ definition: { pii }, head, vault }: ActiveRun): Redactor | undefined {
  return pii && new Redactor(pii, head.salt, vault);
}

const screensOf = ({ definition }: ActiveRun) =>
  (definition.input?.processors ?? [])
    .filter((processor) => processor.type === 'injection')
    .filter(({ toolResults }) => toolResults);

/** All of a run that bears on how a result is shown, as data that a thread can be given. */
interface Terms {
  maxCharacters: number;
  screens: ReturnType<typeof screensOf>;
  masking: ConstructorParameters<typeof Redactor> | undefined;
}

function termsOf(run: ActiveRun): Terms {
  const { pii, toolResults } = run.definition;
  const masking: Terms['masking'] = pii && [pii, run.head.salt, run.vault];
  return { maxCharacters: toolResults.maxCharacters, screens: screensOf(run), masking };
}

const asData = (terms: Terms): Terms => JSON.parse(JSON.stringify(terms)) as Terms;

const spendOn = (characters: number): void => spend(characters * STEPS_IN_A_CHARACTER);

/** Never between the halves of one character. */
const edgeAt = (text: string, index: number): number =>
  Math.min(text.length, index + Number((text.codePointAt(index - 1) ?? 0) > 0xffff));

interface Request extends Circumstances {
  ref: string;
  /** Given when the model reads on. */
  offset?: number;
}

function show(
  { maxCharacters, screens, masking }: Terms,
  outcome: CallResult,
  { ref, offset, changedTo, ...how }: Request,
): Presentation {
  const redactor = masking && new Redactor(...masking).limited();
  const given = outcome.error ? outcome.error.message : outcome.result;
  const value = redactor ? redactor.fields(given) : given;
  const text = asText(value);
  const isWhole = offset === undefined && text.length <= maxCharacters;
  if (isWhole && !redactor && screens.length === 0) return {};
  if (redactor || screens.length > 0) spendOn(Math.min(text.length, maxCharacters));

  const from = edgeAt(text, offset ?? 0);
  const to = edgeAt(text, (offset ?? 0) + maxCharacters);
  const objection = objectionTo(
    text.slice(Math.max(0, from - SCREEN_MARGIN), to + SCREEN_MARGIN),
    screens,
  );
  if (objection) return withheld(objection);

  let shown = isWhole && redactor ? redactor.leaves(value) : value;
  if (!isWhole) {
    const { text: excerpt, end } = redactor?.range(text, from, to) ?? {
      text: text.slice(from, to),
      end: to,
    };
    const readOn =
      end < text.length ? { tool: READ_RESULT, arguments: { ref, offset: end } } : null;
    shown = { excerpt, offset: from, totalCharacters: text.length, readOn };
  }
  const result =
    outcome.error && offset === undefined
      ? { error: { ...outcome.error, message: shown } }
      : { result: shown };
  const note = changedTo && redactor ? redactor.leaves(redactor.fields(changedTo)) : changedTo;
  const told = toolResultText(result, { ...how, changedTo: note as Arguments | undefined });
  return { told, vault: redactor?.vaultOf(told), ...(!isWhole && { isExcerpt: true }) };
}

const TOO_COSTLY = 'A pattern, a field path or the search for personal data ran out of time on it.';

const errorFor = (why: string): CallError => ({
  code: 'result_withheld',
  message: `This call has ended, so do not repeat it, but its result is not shown. ${why}`,
});

const withheld = (why: string): Presentation => ({
  told: JSON.stringify({ error: errorFor(why) }),
  withheld: why,
});

function objectionTo(text: string, screens: ReturnType<typeof screensOf>): string | undefined {
  for (const screen of screens) {
    const found = findInjection(text, screen);
    if (found) return screen.message ?? `It looks like a prompt injection: ${found}.`;
  }
  return undefined;
}

/** @public A thread finds it by its name. */
export const showUnder = movable(
  [import.meta.url, 'showUnder'],
  (terms: Terms, outcome: CallResult, request: Request): Presentation => {
    try {
      return show(terms, outcome, request);
    } catch {
      return withheld(TOO_COSTLY);
    }
  },
  () => withheld(TOO_COSTLY),
  (terms, ...rest) => [asData(terms), ...rest],
);

export const present = (run: ActiveRun, outcome: CallResult, request: Request): Presentation =>
  showUnder(termsOf(run), outcome, request);

/** @public A thread finds it by its name. Undefined if the text is too costly to search. */
export const maskUnder = movable(
  [import.meta.url, 'maskUnder'],
  ({ masking }: Terms, given: string): { text: string; vault?: Vault } | undefined => {
    if (!masking) return { text: given };
    spendOn(given.length);
    const redactor = new Redactor(...masking);
    const text = redactor.text(given);
    return { text, vault: redactor.vaultOf(text) };
  },
  () => undefined,
  (terms, text) => [asData(terms), text],
);

export const maskAnswer = (run: ActiveRun, text: string): ReturnType<typeof maskUnder> =>
  maskUnder(termsOf(run), text);

/** Code gets a repeat as an error that it may catch. */
export function presentRepeat(run: ActiveRun, outcome: CallResult): Presentation {
  const whole = presentWhole(run, outcome);
  const old = whole.shown ?? outcome;
  const text = asText(old.error ?? old.result);
  const message = `${ALREADY_DONE.message} Its old result: ${text.slice(0, edgeAt(text, OLD_RESULT_CHARACTERS))}`;
  return { ...whole, shown: { error: { ...ALREADY_DONE, message } } };
}

const hidden = (why: string): Presentation => ({ shown: { error: errorFor(why) }, withheld: why });

/** @public A thread finds it by its name. */
export const showWholeUnder = movable(
  [import.meta.url, 'showWholeUnder'],
  ({ screens, masking }: Terms, outcome: CallResult): Presentation => {
    if (!masking && screens.length === 0) return {};
    const given = outcome.error ? outcome.error.message : outcome.result;
    try {
      const text = asText(given);
      spendOn(text.length);
      const objection = objectionTo(text, screens);
      if (objection) return hidden(objection);
      if (!masking) return {};
      const redactor = new Redactor(...masking).limited();
      const value = redactor.leaves(redactor.fields(given));
      const shown = outcome.error
        ? { error: { ...outcome.error, message: asText(value) } }
        : { result: value };
      return { shown, vault: redactor.vaultOf(asText(value)) };
    } catch {
      return hidden(TOO_COSTLY);
    }
  },
  () => hidden(TOO_COSTLY),
  (terms, outcome) => [asData(terms), outcome],
);

/** For code or a strategy, which may pass on all that it is given: masked and screened, and never cut. */
export const presentWhole = (run: ActiveRun, outcome: CallResult): Presentation =>
  showWholeUnder(termsOf(run), outcome);
