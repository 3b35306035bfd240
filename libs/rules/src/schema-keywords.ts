import { type Browser, keys, removeUriSchemePlugin, step, typeOf, value } from '@hyperjump/browser';
import '@hyperjump/json-schema/draft-07';
import '@hyperjump/json-schema/draft-2019-09';
import '@hyperjump/json-schema/draft-2020-12';
import { addKeyword, getKeyword, Validation } from '@hyperjump/json-schema/experimental';
import type { SchemaDocument } from '@hyperjump/json-schema/experimental';
import * as Instance from '@hyperjump/json-schema/instance/experimental';
import { type LinearPattern, schemaPattern } from './linear-pattern.ts';

// Importing this module makes the validator safe for users' schemas: it fetches no `$ref`, and the
// three keywords that hold patterns run them within a bound.

for (const scheme of ['http', 'https', 'file']) removeUriSchemePlugin(scheme);

type Schema = Browser<SchemaDocument>;
type Compile = ReturnType<typeof getKeyword>['compile'];

function recompile(name: string, compile: Compile): void {
  addKeyword({ ...getKeyword(`https://json-schema.org/keyword/${name}`), compile });
}

async function keysOf(keyword: string, parent: Schema): Promise<string[]> {
  const found = await step(keyword, parent);
  return typeOf(found) === 'object' ? [...keys(found)] : [];
}

const MAX_INSTRUCTIONS = 200_000;
const instructionsIn = new WeakMap<object, number>();

function patternIn(ast: object, source: string): LinearPattern {
  const pattern = schemaPattern(source);
  const total = (instructionsIn.get(ast) ?? 0) + pattern.instructions;
  if (total > MAX_INSTRUCTIONS) throw new Error('Its patterns are too large together');
  instructionsIn.set(ast, total);
  return pattern;
}

recompile('pattern', async (schema, ast) => patternIn(ast, value<string>(schema)));

recompile('patternProperties', async (schema, ast) => {
  const pairs = [];
  for (const pattern of keys(schema)) {
    const subschema = (await step(pattern, schema)) as Schema;
    pairs.push([patternIn(ast, pattern), await Validation.compile(subschema, ast, schema)]);
  }
  return pairs;
});

recompile('additionalProperties', async (schema, ast, parent) => {
  const names = new Set(await keysOf('properties', parent));
  const patterns = (await keysOf('patternProperties', parent)).map((source) =>
    patternIn(ast, source),
  );
  const test = (name: string): boolean => names.has(name) || patterns.some((one) => one.test(name));
  return [{ test }, await Validation.compile(schema, ast, parent)];
});

/** As it is written: `digits` times ten to the `exponent`. */
function decimalOf(number: number): { digits: bigint; exponent: number } {
  const [mantissa = '', exponent] = number.toExponential().split('e');
  const [whole, fraction = ''] = mantissa.split('.');
  return { digits: BigInt(whole + fraction), exponent: Number(exponent) - fraction.length };
}

// The library divides doubles and forgives a small remainder, which is wrong both ways for money.
addKeyword<number>({
  ...getKeyword<number>('https://json-schema.org/keyword/multipleOf'),
  interpret(divisor, instance) {
    if (Instance.typeOf(instance) !== 'number') return true;
    const a = decimalOf(Instance.value<number>(instance));
    const b = decimalOf(divisor);
    const scaled = ({ digits, exponent }: typeof a): bigint =>
      digits * 10n ** BigInt(exponent - Math.min(a.exponent, b.exponent));
    return scaled(a) % scaled(b) === 0n;
  },
});
