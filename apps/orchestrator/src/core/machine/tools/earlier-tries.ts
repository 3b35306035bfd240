import { type Effect, isJsonObject, isWorkflow, parseJson } from '@belay/messages';
import { restore } from '@belay/pii';
import type { OwnCall } from '../events.ts';
import type { ActiveRun } from '../state.ts';
import { digestsOf, overlap, workDigestOf } from './effects.ts';

// A fork, or a child that is started again, walks its workflow anew past the calls of an earlier try.

function digestsOfText(run: ActiveRun, { tool, arguments: text }: OwnCall): string[] {
  try {
    const given = parseJson(text);
    const args = run.definition.pii?.mode === 'placeholder' ? restore(given, run.vault) : given;
    return isJsonObject(args) ? digestsOf(run, tool, args) : [];
  } catch {
    // The gate refuses such a call.
    return [];
  }
}

/** A workflow means each of its equal calls, so only as many as were made are answered with old results. */
export function retaking(
  run: ActiveRun,
  added: OwnCall[],
): Pick<ActiveRun, 'teamEffects'> & { calls: (OwnCall & { nth?: number })[] } {
  const { teamEffects } = run;
  if (!teamEffects?.settled.length || added.length === 0 || !isWorkflow(run.definition))
    return { calls: added, teamEffects };
  const retaken = { ...teamEffects.retaken };
  const calls = added.map((call) => {
    const own = digestsOfText(run, call);
    const [digest] =
      teamEffects.settled.find(({ digests }) => overlap(digests, own))?.digests ?? [];
    if (digest === undefined) return call;
    const nth = retaken[digest] ?? 0;
    retaken[digest] = nth + 1;
    return { ...call, nth };
  });
  return { calls, teamEffects: { ...teamEffects, retaken } };
}

/**
 * A call of this tool that the same body made on the same input, and that it has not come to again.
 * An id or a time in the arguments is another in each try, so a new call may be that one.
 */
export function bypassedEffectOf(run: ActiveRun, tool: string, args: object): Effect | undefined {
  const { settled = [], retaken = {} } = run.teamEffects ?? {};
  if (settled.length === 0 || !run.body) return undefined;
  const own = digestsOf(run, tool, args);
  // An idempotent call comes to the gate again, under its old key.
  if (settled.some(({ digests }) => overlap(digests, own))) return undefined;
  const workDigest = workDigestOf(run);
  return settled.find(
    (one) =>
      one.tool === tool &&
      one.workDigest === workDigest &&
      !one.digests.some((digest) => digest in retaken),
  );
}
