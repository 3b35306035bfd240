import { closedObject } from '@belay/messages';
import { z } from 'zod';
import { addressSchema, Environment, VariableName } from './secret-free.ts';
import { checkTexts, refuserOf, serverFields } from './tool-servers.ts';

const OF_A_COMMAND = ['args', 'env'] as const;
const OF_A_URL = ['headers', 'bearerTokenEnv', 'secretEnv', 'userToken', 'oauth'] as const;

export const McpServerSettings = closedObject({
  type: z
    .enum(
      ['stdio', 'http', 'streamable-http', 'streamableHttp'],
      "Set type to stdio or http. In place of sse, give the server's streamable HTTP address, which often ends in /mcp.",
    )
    .optional()
    .describe(
      '`stdio` or `http`, as other clients write it. It must agree with `command` or `url`.',
    ),
  command: z
    .string()
    .min(1)
    .optional()
    .describe(
      'A program to talk to over stdio. It starts in the folder of this file, with no shell.',
    ),
  args: z.array(z.string('Give text, in quotes.')).optional().describe('Its arguments.'),
  env: Environment.optional().describe(
    'Its variables. It gets only `HOME`, `LOGNAME`, `PATH`, `SHELL`, `TERM` and `USER` besides.',
  ),
  url: z
    .string()
    .min(1)
    .optional()
    .describe('In place of `command`: the address of a streamable HTTP server.'),
  ...serverFields,
  oauth: closedObject({
    issuer: addressSchema('https://login.example.com', 'Remove it from the address.').describe(
      'The only authorization server that gets the secret.',
    ),
    clientId: z.string().min(1),
    clientSecretEnv: VariableName,
    scope: z.string().min(1).optional(),
  })
    .optional()
    .describe("OAuth's client credentials: `issuer`, `clientId`, `clientSecretEnv` and `scope`."),
  sendUser: z
    .boolean()
    .optional()
    .describe("Whether calls carry the run's user. By default they do if there is a `secretEnv`."),
  timeoutSeconds: z
    .number()
    .positive()
    .max(86_400)
    .default(60)
    .describe('For a call, and for reaching the server before it.'),
}).superRefine((server, context) => {
  const refuse = refuserOf(context, server);
  if (!server.command === !server.url) return refuse('Give either command or url.', 'command');
  for (const key of (server.url ? OF_A_COMMAND : OF_A_URL).filter((one) => server[one]))
    refuse(`It goes with ${server.url ? 'command' : 'url'}. Remove it.`, key);
  if (server.type && (server.type === 'stdio') !== !server.url)
    refuse(`It goes with ${server.url ? 'command' : 'url'}. Remove it.`, 'type');
  if (server.oauth && server.bearerTokenEnv)
    refuse('Give oauth or bearerTokenEnv, not both.', 'oauth');
  checkTexts(server, 'https://example.com/mcp', refuse);
});
export type McpServerSettings = z.infer<typeof McpServerSettings>;
