import { checkName, type Names } from '@belay/access';
import type { FieldError, PolicyRule } from '@belay/messages';

const digitsOf = (name: string): string => name.replace(/\D/g, '');

/** Only of tools that the policy did not name before, so that a forced one need not be forced again. */
export function checkNewTools(
  rules: PolicyRule[],
  before: PolicyRule[],
  known: Names,
): FieldError[] {
  return rules.flatMap(({ tool }, i) => {
    const path = `rules[${i}].tool`;
    if (before.some((rule) => rule.tool === tool)) return [];
    if (checkName(known, 'tool', tool).length === 0) return [];
    // A rule is often saved ahead of its tool, and `pay_v2` is then no slip for `pay_v1`.
    const alike = known.tool.filter((name) => digitsOf(name) === digitsOf(tool));
    return checkName({ ...known, tool: alike }, 'tool', tool, path);
  });
}
