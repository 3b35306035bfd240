export { checkExpression, keyOf, numberOf, tryCondition } from './cel.ts';
export { fieldsRead } from './cel-fields.ts';
export { Allowance, movable } from './allowance.ts';
export { bounded, spend, timed, timeLimitFor } from './effort.ts';
export { findInjection } from './injection.ts';
export { checkPath, select } from './json-path.ts';
export { judge, type Verdict } from './gate.ts';
export { checkSchema, type Validate, validateAgainst, validatorOf } from './json-schema.ts';
export { checkPattern, linearPattern, matchesGlob } from './linear-pattern.ts';
export { applyPolicies, digestOf, explainPolicies, isMet } from './policy.ts';
export { asking, distinct, isConfirmation, ofStaff } from './policy.ts';
export { objectionOfTenant, requirementOf, rulesFor } from './policy.ts';
export { checkAssertion, checkCallExpression, checkRules, checkTarget } from './rule-checks.ts';
export { errorsAt, under } from './rule-checks.ts';
export {
  checkStepExpression,
  evaluateStep,
  expressionsIn,
  faultOfTemplate,
  fillTemplate,
} from './templates.ts';
export { dayOf, periodOf, startOf } from './calendar.ts';
export { meantBy } from './slips.ts';
export { withDefaults } from './schema-defaults.ts';
