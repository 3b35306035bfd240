import { closedObject } from '@belay/messages';
import { z } from 'zod';
import { addressSchema, Headers, refuseWrittenSecrets, VariableName } from './secret-free.ts';

const path = z.string().min(1).describe('Relative to this file.');

const Exporter = z.discriminatedUnion(
  'type',
  [
    closedObject({
      type: z.literal('otlp'),
      url: addressSchema('http://127.0.0.1:4318/v1/traces', 'Send it in a header.'),
      headers: Headers.default({}),
    }).superRefine(({ headers }, context) => refuseWrittenSecrets(context, 'headers', headers)),
    closedObject({
      type: z.literal('langfuse'),
      baseUrl: addressSchema('https://cloud.langfuse.com', 'Name a variable in secretKeyEnv.'),
      publicKeyEnv: VariableName.default('LANGFUSE_PUBLIC_KEY'),
      secretKeyEnv: VariableName.default('LANGFUSE_SECRET_KEY'),
    }),
    closedObject({ type: z.literal('json'), file: path }),
    closedObject({ type: z.literal('atif'), folder: path }),
  ],
  'Set type to otlp, langfuse, json or atif.',
);
export type Exporter = z.infer<typeof Exporter>;

export const TraceSettings = closedObject({
  content: z.boolean().default(false).describe('Whether spans hold what models and tools said.'),
  slowMs: z
    .number()
    .min(0)
    .default(250)
    .describe('A request, a send or a write that takes this long is exported as a span.'),
  exporters: z.array(Exporter).default([]).describe('Where finished spans are sent.'),
});
