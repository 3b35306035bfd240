import { McpMessage } from '../mcp.ts';
import { VendorAnswer, VendorRequest } from '../outside.ts';
import { DRIVES_RUNS } from './roles.ts';
import { routesOf } from './route.ts';

const OF_A_RUN = {
  ...DRIVES_RUNS,
  body: VendorRequest,
  answer: VendorAnswer,
  headers: ['Belay-User', 'Belay-Labels', 'Belay-Run', 'Belay-Wait', 'traceparent'],
} as const;

const messages = [{ role: 'user', content: 'Where is my parcel?' }];

export const OUTSIDE_ROUTES = routesOf('orchestrator', {
  'POST /openai/v1/chat/completions': {
    id: 'createChatCompletion',
    summary: "Take a turn of an outside agent, in OpenAI's Chat Completions",
    ...OF_A_RUN,
    also: 'text/event-stream',
    example: { model: 'support', messages },
  },
  'POST /openai/v1/responses': {
    id: 'createResponse',
    summary: "Take a turn of an outside agent, in OpenAI's Responses",
    ...OF_A_RUN,
    also: 'text/event-stream',
    example: { model: 'support', input: messages },
  },
  'POST /openai/v1/embeddings': {
    id: 'createEmbeddings',
    summary: "Embed texts, in OpenAI's API",
    ...OF_A_RUN,
  },
  'GET /openai/v1/models': {
    id: 'listOutsideModels',
    summary: 'List the names that an outside agent may give as its model',
    ...DRIVES_RUNS,
    answer: VendorAnswer,
  },
  'POST /anthropic/v1/messages': {
    id: 'createMessage',
    summary: "Take a turn of an outside agent, in Anthropic's Messages",
    ...OF_A_RUN,
    also: 'text/event-stream',
    example: { model: 'support', max_tokens: 1024, messages },
  },
  'POST /anthropic/v1/messages/count_tokens': {
    id: 'countTokens',
    summary: "Estimate a prompt's tokens, in Anthropic's API",
    ...DRIVES_RUNS,
    body: VendorRequest,
    answer: VendorAnswer,
    example: { model: 'support', messages },
  },
  'POST /v1/mcp/:name': {
    id: 'speakToMcpServer',
    summary: 'Reach an MCP server of belay.yaml through the gate',
    ...DRIVES_RUNS,
    body: McpMessage,
    answer: McpMessage,
    headers: ['Belay-User', 'Belay-Labels', 'Belay-Wait', 'traceparent'],
    also: 'text/event-stream',
  },
});
