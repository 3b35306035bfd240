import { closedObject, ModelName } from '@belay/messages';
import { z } from 'zod';
import { addressSchema, VariableName } from './secret-free.ts';

export const KnowledgeSettings = closedObject({
  embedder: z
    .union(
      [ModelName, closedObject({ local: z.string().min(1) })],
      'Give a model of this file, or {local: Xenova/all-MiniLM-L6-v2}.',
    )
    .optional()
    .describe(
      'A model of this file, or `{local: Xenova/all-MiniLM-L6-v2}`. Without one, search goes by keywords.',
    ),
  mergeAbove: z
    .number()
    .min(0)
    .max(1)
    .default(0.92)
    .describe('The cosine at which memories merge.'),
  qdrant: closedObject({
    url: addressSchema('http://127.0.0.1:6333', 'Name a variable in apiKeyEnv.'),
    apiKeyEnv: VariableName.optional(),
  })
    .optional()
    .describe('The `url` and `apiKeyEnv` of a Qdrant server that keeps vectors.'),
});
export type KnowledgeSettings = z.infer<typeof KnowledgeSettings>;
