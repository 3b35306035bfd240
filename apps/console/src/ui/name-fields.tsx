// A pause, a cap or a key for a misspelt name holds nothing, so names come from a list.
import type { ListedAgent, McpServer, Page } from '@belay/messages';
import { type ReactNode, useState } from 'react';
import { useGet } from '../api/queries.ts';
import { Check, Field, listIn } from './forms.tsx';

type Kind = 'agent' | 'tool';

interface Props {
  kind: Kind;
  label: string;
  name: string;
  hint?: string;
}

/** No name has a space. */
const OTHER = ' other';

/** Undefined until they are read. The form works without them, since a pause must not wait. */
export function useNames(kind: Kind): string[] | undefined {
  const agents = useGet<Page<ListedAgent>>('/v1/agents', { limit: 1000 }, { everyMs: false }).data;
  const options = { everyMs: false, isWanted: kind === 'tool' } as const;
  const servers = useGet<Page<McpServer>>('/v1/mcp-servers', {}, options).data;
  if (!agents || kind === 'agent') return agents?.items.map(({ name }) => name);
  const tools = [
    ...agents.items.flatMap((agent) => agent.tools),
    ...(servers?.items ?? []).flatMap((server) => server.tools.map(({ name }) => name)),
  ];
  return [...new Set(tools)].sort();
}

export function matches(pattern: string, name: string): boolean {
  const source = pattern.replace(/\*+|\W/g, (mark) =>
    mark[0] === '*' ? '.*' : mark === '?' ? '.' : `\\${mark}`,
  );
  return new RegExp(`^${source}$`).test(name);
}

/** The form is not sent until this is ticked. It then has `force`. */
function Unknown({
  kind,
  typed,
  known,
}: {
  kind: Kind;
  typed: string[];
  known?: string[];
}): ReactNode {
  const unknown = typed.filter((one) => known?.every((name) => !matches(one, name))).join(', ');
  if (!unknown) return null;
  return (
    <div className="notice warn" key={unknown}>
      <Check label={`No ${kind} matches ${unknown}. Use it all the same`} name="force" required />
    </div>
  );
}

/** One name, or none for all. */
export function NameField({
  kind,
  label,
  name,
  hint,
  initial = '',
  takesPatterns,
}: Props & { initial?: string; takesPatterns?: boolean }): ReactNode {
  const known = useNames(kind);
  const [chosen, setChosen] = useState(initial);
  const [typed, setTyped] = useState('');
  const isOther = chosen === OTHER;
  const other = takesPatterns ? 'name or pattern' : 'name';
  const listed = new Set(['', initial, ...(known ?? []), chosen]);
  return (
    <>
      <Field
        {...{ label, hint }}
        name={isOther ? undefined : name}
        options={[...listed].filter((one) => one !== OTHER).concat(OTHER)}
        wording={{ '': `All ${kind}s`, [OTHER]: `Another ${other}…` }}
        value={chosen}
        onChange={({ target }: { target: { value: string } }) => setChosen(target.value)}
      />
      {isOther && (
        <>
          <Field
            label={`The ${kind}'s ${other}`}
            name={name}
            required
            pattern="\s*\S+\s*"
            autoCapitalize="none"
            hint={takesPatterns ? '* stands for any characters, as in refund-*.' : undefined}
            value={typed}
            onChange={({ target }: { target: { value: string } }) => setTyped(target.value)}
          />
          <Unknown {...{ kind, known }} typed={listIn(typed)} />
        </>
      )}
    </>
  );
}

/** Any number of names and patterns, which `list` reads. */
export function NamesField({ kind, label, name, hint }: Props): ReactNode {
  const known = useNames(kind);
  const [typed, setTyped] = useState('');
  return (
    <fieldset>
      <legend>{label}</legend>
      {hint && <small>{hint}</small>}
      <div className="names">
        {known?.map((one) => (
          <Check key={one} label={one} name={name} value={one} />
        ))}
      </div>
      <input
        name={name}
        aria-label={`Other ${kind}s`}
        placeholder="Others or patterns, with commas"
        autoComplete="off"
        autoCapitalize="none"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <Unknown {...{ kind, known }} typed={listIn(typed)} />
    </fieldset>
  );
}
