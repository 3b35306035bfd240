import { BelayError, type Caller, endUserOf } from '@belay/messages';
import { matchesGlob } from '@belay/rules';

// A key may be held to some agents or tools.

const covers = (patterns: string[] | undefined, name: string): boolean =>
  patterns?.some((pattern) => matchesGlob(pattern, name)) ?? true;

function requireAll(patterns: string[] | undefined, kind: string, names: string[]): void {
  const other = names.find((name) => !covers(patterns, name));
  if (other === undefined) return;
  const message = `This key is held to the ${kind} ${patterns?.join(', ')}. Use another for "${other}".`;
  throw new BelayError('forbidden', message);
}

export function seesAgent({ agents }: Pick<Caller, 'agents'>, agent: string): boolean {
  return covers(agents, agent);
}

export function requireAgent({ agents }: Pick<Caller, 'agents'>, agent: string): void {
  requireAll(agents, 'agents', [agent]);
}

export function requireTools({ tools }: Pick<Caller, 'tools'>, names: string[]): void {
  requireAll(tools, 'tools', names);
}

/** The user that a request is about. An end user may leave it out, and can name no other. */
export function userFor(caller: Pick<Caller, 'actor'>, named?: string): string | undefined {
  const own = endUserOf(caller);
  if (own === undefined || (named ?? own) === own) return own ?? named;
  throw new BelayError('forbidden', 'This token is for another user. Remove user.');
}
