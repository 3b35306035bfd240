export { checkExpression, keyOf, numberOf, tryCondition } from './cel.ts';
export { judge, type Verdict } from './gate.ts';
export { checkSchema, validateAgainst } from './json-schema.ts';
export { matchesGlob } from './linear-pattern.ts';
export { applyPolicies, digestOf, explainPolicies, isMet } from './policy.ts';
export { requirementOf, rulesFor } from './policy.ts';
export { checkCallExpression, checkRules, checkRunFields, checkTarget } from './rule-checks.ts';
export { errorsAt, under } from './rule-checks.ts';
