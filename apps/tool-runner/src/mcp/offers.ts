import type { Offer } from '@belay/access';
import { canonicalJson, describeErrors, isJsonObject, ToolName } from '@belay/messages';
import { checkSchema } from '@belay/rules';
import { digest } from '@belay/store';

const MAX_DESCRIPTION = 20_000;

export interface ListedTool {
  name: string;
  [field: string]: unknown;
}

/** A name that Belay cannot hold gets a hash of itself, so two never meet. */
export function nameOf(server: string, ownName: string): string {
  const name = `${server}.${ownName}`;
  if (ToolName.safeParse(name).success) return name;
  return `${name.replace(/[^\w.:/-]/g, '_').slice(0, 110)}_${digest(ownName).slice(0, 12)}`;
}

const objectIn = (value: unknown) => (isJsonObject(value) ? value : undefined);

export function offerOf(server: string, tool: ListedTool): Offer {
  const fields = {
    description: typeof tool.description === 'string' ? tool.description : undefined,
    inputSchema: objectIn(tool.inputSchema) ?? {},
    outputSchema: objectIn(tool.outputSchema),
    annotations: objectIn(tool.annotations),
  };
  const definition = { digest: digest(canonicalJson(fields)), ...fields };
  return { ownName: tool.name, name: nameOf(server, tool.name), definition };
}

/** One tool that providers refuse would fail every request of the agent. */
export async function problemOf({ definition }: Offer): Promise<string | undefined> {
  const { description = '', inputSchema } = definition;
  if (description.length > MAX_DESCRIPTION)
    return `Its description has over ${MAX_DESCRIPTION} characters.`;
  const union = ['oneOf', 'anyOf', 'allOf'].find((keyword) => keyword in inputSchema);
  if (union) return `Its inputSchema has ${union} at the top, which providers refuse.`;
  if (inputSchema.type !== 'object') return 'Its inputSchema does not have the type "object".';
  const errors = await checkSchema(inputSchema);
  return errors.length > 0 ? `Its inputSchema is faulty. ${describeErrors(errors)}` : undefined;
}
