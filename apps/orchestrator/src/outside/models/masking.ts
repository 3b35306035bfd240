import type { Pii, TranscriptEntry } from '@belay/messages';
import { Redactor, type Vault } from '@belay/pii';
import { type Allowance, spend } from '@belay/rules';

const STEPS_IN_A_CHARACTER = 5;
/** A signature covers these, and a model wrote them from a prompt that was masked. */
const SIGNED = new Set([undefined, 'thinking', 'redacted_thinking', 'reasoning']);

interface Masked {
  entries: TranscriptEntry[];
  vault?: Vault;
  /** The placeholders of what the client's user has written. */
  sent: string[];
}

function masked(redactor: Redactor, entry: TranscriptEntry): TranscriptEntry {
  const hidden = <Value>(value: Value): Value =>
    value && (redactor.leaves(redactor.fields(value)) as Value);
  const text = hidden(entry.text);
  switch (entry.role) {
    case 'system': {
      const { client } = entry;
      const verbatim = client?.verbatim && {
        ...client.verbatim,
        fields: hidden(client.verbatim.fields),
      };
      return { ...entry, text, client: client && { ...client, verbatim } };
    }
    case 'user':
      return { ...entry, text, extra: hidden(entry.extra) };
    case 'tool':
      return { ...entry, text };
    case 'assistant': {
      const calls = entry.calls.map((call) => ({ ...call, arguments: hidden(call.arguments) }));
      const thoughts = entry.thoughts?.filter(({ type }) => SIGNED.has(type as string));
      return { ...entry, text, calls, thoughts, extra: hidden(entry.extra) };
    }
  }
}

/** @public A thread finds it by its name. */
export function maskEntries(
  settings: Pii,
  salt: string,
  known: Vault,
  given: TranscriptEntry[],
): Masked {
  spend(JSON.stringify(given).length * STEPS_IN_A_CHARACTER);
  const redactor = new Redactor(settings, salt, known);
  const entries = given.map((entry) => masked(redactor, entry));
  const said = entries.flatMap(({ role, text }) =>
    role === 'user' || role === 'system' ? text : [],
  );
  const sent = Object.keys(redactor.vaultOf(said.join()) ?? {});
  return { entries, vault: redactor.vaultOf(JSON.stringify(entries)), sent };
}

/** Undefined if they take too long to search. */
export async function maskedWithin(
  allowance: Allowance | undefined,
  ...args: Parameters<typeof maskEntries>
): Promise<Masked | undefined> {
  const job = { module: import.meta.url, name: 'maskEntries', args };
  const here = (): Masked | undefined => maskEntries(...args);
  return allowance ? allowance.run(job, here, () => undefined) : here();
}
