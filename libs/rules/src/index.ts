export { checkExpression, keyOf, numberOf } from './cel.ts';
export { judge, rulesFor, type Verdict } from './gate.ts';
export { checkSchema, validateAgainst } from './json-schema.ts';
