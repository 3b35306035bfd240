import { z } from 'zod';
import { JsonObject } from '../../parsing.ts';
import { AgUiRun, AiSdkChat, ChatMessage, ImportRequest, MessagesQuery } from '../chat.ts';
import { pageSchema } from '../paging.ts';
import { Cancelled } from '../run-lists.ts';
import { Run } from '../runs.ts';
import { andUsers, DRIVES_RUNS, READS_RUNS } from './roles.ts';
import { routesOf } from './route.ts';

const OF_A_CHAT = { ...andUsers(DRIVES_RUNS), headers: ['Belay-User'] } as const;
const STREAMS = { ...OF_A_CHAT, only: 'text/event-stream', answer: z.string() } as const;

export const CHAT_ROUTES = routesOf('orchestrator', {
  'POST /v1/chat/:name': {
    id: 'chat',
    summary: "Take a chat's newest message, and answer in the AI SDK's UI message stream",
    ...STREAMS,
    body: AiSdkChat,
    example: {
      id: 'a-random-id',
      messages: [{ id: 'm1', role: 'user', parts: [{ type: 'text', text: 'Hello.' }] }],
    },
  },
  'GET /v1/chat/:name/:id/stream': {
    id: 'resumeChat',
    summary: "Stream a chat's open answer from its start",
    isEmptyIf: 'No answer is on its way.',
    ...STREAMS,
  },
  'DELETE /v1/chat/:name/:id/stream': {
    id: 'stopChat',
    summary: "Cancel a chat's runs, but those that wait for staff",
    ...OF_A_CHAT,
    answer: Cancelled,
  },
  'POST /v1/ag-ui/:name': {
    id: 'runAgUi',
    summary: "Take a chat's newest message, and answer in AG-UI",
    ...STREAMS,
    body: AgUiRun,
    example: {
      threadId: 'another-random-id',
      runId: 'r1',
      messages: [{ id: 'm1', role: 'user', content: 'Hello.' }],
    },
  },
  'GET /v1/threads/:id/messages': {
    id: 'listMessages',
    summary: "Read a thread's latest messages, oldest first",
    ...andUsers(READS_RUNS),
    query: MessagesQuery,
    answer: pageSchema(z.union([ChatMessage, JsonObject.describe('In another format.')])),
  },
  'POST /v1/threads/:id/messages': {
    id: 'importMessages',
    summary: 'Add a history from elsewhere to a thread',
    ...DRIVES_RUNS,
    body: ImportRequest,
    answer: Run,
  },
});
