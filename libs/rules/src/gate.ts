import type { FieldError, Gate } from '@belay/messages';
import { evaluate } from './cel.ts';
import { validateAgainst } from './json-schema.ts';
import { matchesGlob } from './linear-pattern.ts';

export type Verdict =
  | { action: 'invalid'; errors: FieldError[] }
  | { action: 'deny'; reason: string }
  | { action: 'require_approval'; rule: string; expiresInSeconds: number }
  | { action: 'allow' };

export function rulesFor<Rule extends { tool: string }>(tool: string, rules: Rule[]): Rule[] {
  return rules.filter((rule) => matchesGlob(rule.tool, tool));
}

/** Judges a model's arguments and an operator's alike: the schema, then the first rule that matches. */
export async function judge(gate: Gate, args: Record<string, unknown>): Promise<Verdict> {
  const errors = await validateAgainst(gate.inputSchema, args);
  if (errors.length > 0) return { action: 'invalid', errors };

  for (const { tool, when, action, expiresInSeconds } of rulesFor(gate.tool, gate.policy)) {
    const matches = when === undefined || evaluate(when, { args, run: gate.run });
    if (matches === false) continue;
    const rule = when === undefined ? tool : `${tool} when ${when}`;
    if (matches === undefined) {
      return { action: 'deny', reason: `The rule "${rule}" could not be evaluated, which denies.` };
    }
    if (action === 'deny') return { action, reason: `The rule "${rule}" denies this call.` };
    return action === 'allow' ? { action } : { action, rule, expiresInSeconds };
  }
  return { action: 'allow' };
}
