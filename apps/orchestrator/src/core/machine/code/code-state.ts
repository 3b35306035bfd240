import { canonicalJson, parseWith, State } from '@belay/messages';
import { restore, type Vault } from '@belay/pii';
import { redactorOf } from '../../runs/presenting.ts';
import type { ActiveRun, Code } from '../state.ts';

// A model's code can print whatever it sees, so it sees no more of the state than the model may.

const SHOWN_CHARACTERS = 500;

type Fields = Record<string, unknown>;

const isHidden = ({ definition }: ActiveRun, name: string): boolean =>
  definition.state?.hidden?.includes(name) ?? false;

export function stateForCode(run: ActiveRun): { shownState?: Fields; vault?: Vault } {
  if (!run.state) return {};
  const visible = Object.fromEntries(
    Object.entries(run.state).filter(([name]) => !isHidden(run, name)),
  );
  const redactor = redactorOf(run);
  if (!redactor) return { shownState: visible };
  const shownState = redactor.leaves(redactor.fields(visible)) as Fields;
  return { shownState, vault: redactor.vaultOf(JSON.stringify(shownState)) };
}

/** The whole state, once code has left its part as `given`. It throws what the model should read. */
export function stateAfterCode(run: ActiveRun, given: Fields): Fields {
  const real = new Map(Object.entries(run.state ?? {}));
  const shown = stateForCode(run).shownState ?? {};
  const canRestore = run.definition.pii?.mode === 'placeholder';
  const same = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);
  for (const name of Object.keys(shown)) if (!Object.hasOwn(given, name)) real.set(name, null);
  for (const [name, value] of Object.entries(given)) {
    const before = Object.hasOwn(shown, name) ? shown[name] : undefined;
    if (same(value, before)) continue;
    if (isHidden(run, name)) throw new Error(`state.${name} is not for code. Leave it alone.`);
    if (run.definition.pii && !canRestore && !same(before, real.get(name)))
      throw new Error(`state.${name} holds masked data, which a change would lose. Use a tool.`);
    real.set(name, canRestore ? restore(value, run.vault) : value);
  }
  return parseWith(State, Object.fromEntries(real));
}

/** For the model, whose next code would otherwise make them again. */
export function changesToState(run: ActiveRun, { shownState: before = {} }: Code): string | false {
  const changed = Object.entries(stateForCode(run).shownState ?? {})
    .filter(([name, value]) => canonicalJson(value) !== canonicalJson(before[name] ?? null))
    .map(([name, value]) => `state.${name} = ${JSON.stringify(value).slice(0, SHOWN_CHARACTERS)}`);
  return (
    changed.length > 0 &&
    `These changes have been kept, so do not make them again: ${changed.join('; ')}`
  );
}
