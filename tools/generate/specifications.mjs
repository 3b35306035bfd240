import { WrittenConfig } from '@belay/config';
import { openApiDocument, SharedSchemas } from '@belay/http';
import { AgentDefinition } from '@belay/messages';
import { asyncApiDocument } from './asyncapi.mjs';

/** Draft 7 is the one that every editor reads. */
function editorSchema(title, file, parts) {
  const shared = new SharedSchemas('draft-7', parts);
  // A copy has no name, so it stands at the top and not behind a reference.
  const top = shared.of(file.extend({}), 'input');
  const $schema = 'http://json-schema.org/draft-07/schema#';
  return shared.finish('#/definitions', (definitions) => ({ $schema, title, ...top, definitions }));
}

export function specifications() {
  const documents = {
    'openapi.json': openApiDocument(),
    'asyncapi.json': asyncApiDocument(),
    'belay.schema.json': editorSchema('belay.yaml', WrittenConfig.file, WrittenConfig.parts),
    'agent.schema.json': editorSchema('An agent of Belay', AgentDefinition),
  };
  return Object.fromEntries(
    Object.entries(documents).map(([name, json]) => [`spec/${name}`, JSON.stringify(json)]),
  );
}
