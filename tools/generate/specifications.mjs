import { WrittenConfig } from '@belay/config';
import { openApiDocument, SharedSchemas } from '@belay/http';
import { AgentDefinition } from '@belay/messages';
import { asyncApiDocument } from './asyncapi.mjs';

/** zod cannot turn the refinement that says this into JSON Schema. */
const MODELS_OR_STEPS = [
  { required: ['models'], properties: { models: { type: 'array', minItems: 1 } } },
  { required: ['steps'], properties: { steps: { type: 'array' } } },
];

/** Draft 7 is the one that every editor reads. */
function editorSchema(title, file, parts) {
  const shared = new SharedSchemas('draft-7', parts);
  // A copy has no name, so it stands at the top and not behind a reference.
  const top = shared.of(file.extend({}), 'input');
  const $schema = 'http://json-schema.org/draft-07/schema#';
  return shared.finish('#/definitions', (definitions) => ({ $schema, title, ...top, definitions }));
}

export function specifications() {
  return {
    'openapi.json': openApiDocument(),
    'asyncapi.json': asyncApiDocument(),
    'belay.schema.json': editorSchema('belay.yaml', WrittenConfig.file, WrittenConfig.parts),
    'agent.schema.json': {
      ...editorSchema('An agent of Belay', AgentDefinition),
      anyOf: MODELS_OR_STEPS,
    },
  };
}
