import { asText } from '@belay/messages';
import { readingsOf, readText, readValue, type Vault } from '@belay/pii';
import type { ActiveRun } from '../state.ts';
import { hasSent } from '../thread/on-thread.ts';

// What the caller of a team's first run reads, where everything else keeps its placeholders.

const isReadByCaller = ({ definition, head }: ActiveRun): boolean =>
  definition.pii?.mode === 'placeholder' && !head.parent;

/** `more` holds the placeholders that the run has yet to record. */
export function readingsIn(run: ActiveRun, value: unknown, more?: Vault): Vault | undefined {
  if (!isReadByCaller(run)) return undefined;
  const { restore = 'input' } = run.definition.pii ?? {};
  return readingsOf(
    asText(value ?? null),
    run.vault.with(more),
    (placeholder) => restore === 'all' || (restore === 'input' && hasSent(run, placeholder)),
  );
}

/** Each is undefined if the caller reads it as it is. */
export function shownText(run: ActiveRun, text = '', more?: Vault): string | undefined {
  const readings = readingsIn(run, text, more);
  return readings && readText(text, readings);
}

export function shownOutput(run: ActiveRun, output: unknown): unknown {
  const readings = readingsIn(run, output);
  return readings && readValue(output, readings);
}

export const withSent = (run: ActiveRun, placeholders: string[]): Pick<ActiveRun, 'sent'> => ({
  sent: [...new Set([...run.sent, ...placeholders])],
});

/** Of an input that has just passed its contract. A custom step may have added what the caller never had. */
export function sentIn({ definition, unchecked }: ActiveRun, vault: Vault = {}): string[] {
  if (!definition.input?.processors.some(({ type }) => type === 'custom'))
    return Object.keys(vault);
  const given = JSON.stringify(unchecked?.value ?? null);
  const isGiven = (value: unknown): boolean =>
    given.includes(JSON.stringify(value).replace(/^"|"$/g, ''));
  return Object.keys(vault).filter((placeholder) => isGiven(vault[placeholder]));
}
