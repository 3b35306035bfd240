import { asText, type Contract, type FieldError, type Progress, traitsOf } from '@belay/messages';
import { readValue, type Vault } from '@belay/pii';
import type { Validate } from '@belay/rules';
import { type Transform, transformed } from './transforms.ts';

// An output goes through its processors with placeholders, and is judged as its caller will read it.

function read({ processors }: Contract, progress: Progress, readings: Vault): unknown {
  // A value may be longer than its placeholder.
  return processors
    .slice(0, progress.next)
    .filter((processor): processor is Transform => traitsOf(processor).limitsLength === true)
    .reduce((shown, cut) => transformed(cut, shown), {
      ...progress,
      value: readValue(progress.value, readings),
    }).value;
}

/** A model writes a masked number as a string, and the schema says which the caller expects. */
export function asShown(
  contract: Contract,
  progress: Progress,
  readings: Vault | undefined,
  validate: Validate | undefined,
): unknown {
  if (!readings) return progress.value;
  const typed = read(contract, progress, readings);
  const isAllText = Object.values(readings).every((reading) => typeof reading === 'string');
  if (isAllText || !validate?.(typed).length) return typed;
  const texts = Object.entries(readings).map(([placeholder, reading]) => [
    placeholder,
    asText(reading),
  ]);
  return read(contract, progress, Object.fromEntries(texts));
}

/** A model reads these in a repair, and a path may hold a key that was given back. */
export function withoutReadings(errors: FieldError[], readings: Vault = {}): FieldError[] {
  // Longest first, so that no part of a value is left.
  const pairs = Object.entries(readings)
    .map(([placeholder, reading]) => [placeholder, asText(reading)] as const)
    .sort(([, a], [, b]) => b.length - a.length);
  return errors.map(({ path, message }) => ({
    path: pairs.reduce(
      (text, [placeholder, reading]) => (reading ? text.replaceAll(reading, placeholder) : text),
      path,
    ),
    message,
  }));
}
