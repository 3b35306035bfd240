import { CallerOf, userFor } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import {
  type AgUiRun,
  type AiSdkChat,
  type Caller,
  type Cancelled,
  endUserOf,
  parseWith,
  User,
} from '@belay/messages';
import { Body, Controller, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { EventFeed } from '../core/events/event-feed.ts';
import { AgUiEncoder, readAgUi } from './ag-ui.ts';
import { AiSdkEncoder, readAiSdk } from './ai-sdk.ts';
import { streamAnswer } from './answer-stream.ts';
import { Chats } from './chats.ts';

const Named = z.object({ 'Belay-User': User.optional() });

/** A key may speak for a user, since it could as well make that user a token. */
function speakerOf(caller: Caller, { request }: FastifyReply): Caller {
  const named = parseWith(Named, { 'Belay-User': request.headers['belay-user'] || undefined });
  const name = userFor(caller, named['Belay-User']);
  if (name === undefined || endUserOf(caller) !== undefined) return caller;
  return { ...caller, actor: { ...caller.actor, name, via: 'user' }, roles: [] };
}

@Controller()
export class ChatController {
  constructor(
    private readonly chats: Chats,
    private readonly feed: EventFeed,
  ) {}

  @Serves('POST /v1/chat/:name')
  async chat(
    @CallerOf() caller: Caller,
    @Param('name', idOf('agent')) agent: string,
    @Body() body: AiSdkChat,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const request = readAiSdk(body);
    const subject = await this.chats.take(speakerOf(caller, reply), agent, request, reply);
    await streamAnswer(this.feed, subject, new AiSdkEncoder(!request.message), reply);
  }

  @Serves('GET /v1/chat/:name/:id/stream')
  async resume(
    @CallerOf() caller: Caller,
    @Param('name', idOf('agent')) agent: string,
    @Param('id', idOf('thread')) id: string,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const subject = await this.chats.resume(speakerOf(caller, reply), agent, id);
    if (subject) await streamAnswer(this.feed, subject, new AiSdkEncoder(true), reply);
    else await reply.status(204).send();
  }

  @Serves('DELETE /v1/chat/:name/:id/stream')
  async stop(
    @CallerOf() caller: Caller,
    @Param('name', idOf('agent')) agent: string,
    @Param('id', idOf('thread')) id: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Cancelled> {
    const ids = await this.chats.stop(speakerOf(caller, reply), agent, id);
    return { items: ids.map((id) => ({ id })), next: null };
  }

  @Serves('POST /v1/ag-ui/:name')
  async agUi(
    @CallerOf() caller: Caller,
    @Param('name', idOf('agent')) agent: string,
    @Body() body: AgUiRun,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const subject = await this.chats.take(speakerOf(caller, reply), agent, readAgUi(body), reply);
    await streamAnswer(this.feed, subject, new AgUiEncoder(body), reply);
  }
}
