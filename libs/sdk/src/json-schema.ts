import { messageOf, validationFailed } from '@belay/messages';
import { z } from 'zod';

/** Of the JSON that `schema` takes. `path` says in an error whose it is. */
export function toJsonSchema(schema: z.ZodType, path: string): Record<string, unknown> {
  try {
    const { $schema, ...rest } = z.toJSONSchema(schema, {
      io: 'input',
      override({ jsonSchema }) {
        // zod's own patterns for formats such as hostname look ahead, which Belay's linear-time
        // engine cannot. zod still checks them in this process.
        const isBuiltIn = jsonSchema.format !== undefined && jsonSchema.format !== 'regex';
        if (isBuiltIn && /\(\?<?[=!]/.test(jsonSchema.pattern ?? '')) delete jsonSchema.pattern;
      },
    });
    return rest;
  } catch (error) {
    const message = `${messageOf(error)}. Give a zod 4 schema of what JSON can hold.`;
    throw validationFailed([{ path, message }]);
  }
}
