import { allowsModel, CallerOf, seesAgent, TenantSettings } from '@belay/access';
import { Serves } from '@belay/http';
import type { Caller, VendorRequest } from '@belay/messages';
import { Body, Controller, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Agents } from '../../agents/agents.ts';
import { CHAT } from '../apis/chat-reply.ts';
import { readChat } from '../apis/chat-request.ts';
import { readEmbeddings } from '../apis/embeddings.ts';
import { RESPONSES } from '../apis/responses-reply.ts';
import { readResponses } from '../apis/responses-request.ts';
import { visitOf } from '../visit.ts';
import { EarlierReplies } from './earlier-replies.ts';
import { ModelReplies } from './model-replies.ts';

/** OpenAI's list has no pages. */
const MAX_LISTED_AGENTS = 1000;

@Controller()
export class OpenAiController {
  constructor(
    private readonly replies: ModelReplies,
    private readonly earlier: EarlierReplies,
    private readonly agents: Agents,
    private readonly settings: TenantSettings,
  ) {}

  @Serves('POST /openai/v1/chat/completions')
  chat(
    @CallerOf() caller: Caller,
    @Body() body: VendorRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    return this.replies.answer(visitOf(caller, reply), CHAT, body, readChat(body), reply);
  }

  @Serves('POST /openai/v1/responses')
  async respond(
    @CallerOf() caller: Caller,
    @Body() body: VendorRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const visit = visitOf(caller, reply);
    const ask = await readResponses(body, (ref) => this.earlier.textOf(visit, ref));
    return this.replies.answer(visit, RESPONSES, body, ask, reply);
  }

  @Serves('POST /openai/v1/embeddings')
  embed(
    @CallerOf() caller: Caller,
    @Body() body: VendorRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    return this.replies.embed(visitOf(caller, reply), body, readEmbeddings(body), reply);
  }

  @Serves('GET /openai/v1/models')
  async list(@CallerOf() caller: Caller): Promise<object> {
    const { items } = await this.agents.list(caller, { limit: MAX_LISTED_AGENTS });
    const settings = await this.settings.of(caller.tenant);
    const agents = items.flatMap(({ name, models }) => (models.length > 0 ? name : []));
    const models = [...this.agents.config.models.keys()].filter(
      (name) => seesAgent(caller, name) && allowsModel(settings, name),
    );
    const data = [...new Set([...agents, ...models])].map((id) => ({
      id,
      object: 'model',
      created: 0,
      owned_by: 'belay',
    }));
    return { object: 'list', data };
  }
}
