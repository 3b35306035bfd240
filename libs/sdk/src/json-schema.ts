import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '@belay/messages';
import { z } from 'zod';
import { isObject, refuse } from './checks.ts';

/** Of the JSON that `schema` takes. `path` says in an error whose it is. */
export function toJsonSchema(schema: z.ZodType, path: string): Record<string, unknown> {
  if (!isObject(schema) || !('_zod' in schema))
    refuse(
      path,
      'Give a zod 4 schema, such as z.object({}). With zod 3.25, import z from "zod/v4".',
    );
  try {
    const { $schema, ...rest } = z.toJSONSchema(schema, {
      io: 'input',
      override({ jsonSchema, zodSchema }) {
        // Belay fills in the defaults of a call that needs approval, and a random one must stay so.
        const { def } = zodSchema._zod;
        if (def.type === 'default' && !isDeepStrictEqual(def.defaultValue, def.defaultValue))
          delete jsonSchema.default;
        // zod's own patterns for formats such as hostname look ahead, which Belay's linear-time
        // engine cannot. zod still checks them in this process.
        const isBuiltIn = jsonSchema.format !== undefined && jsonSchema.format !== 'regex';
        if (isBuiltIn && /\(\?<?[=!]/.test(jsonSchema.pattern ?? '')) delete jsonSchema.pattern;
      },
    });
    return rest;
  } catch (error) {
    refuse(path, `${messageOf(error)}. Give a schema of what JSON can hold.`);
  }
}
