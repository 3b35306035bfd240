import { CallerOf } from '@belay/access';
import { TOKENS_OF_AN_IMAGE } from '@belay/files';
import { Serves } from '@belay/http';
import type { Caller, VendorRequest } from '@belay/messages';
import { Body, Controller, Headers, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { MESSAGES } from '../apis/messages-reply.ts';
import { readMessages } from '../apis/messages-request.ts';
import { visitOf } from '../visit.ts';
import { ModelReplies } from './model-replies.ts';
import { ModelTurns } from './model-turns.ts';

/** Clients count to know when to compact, so too many is the safer error. */
const BYTES_IN_A_TOKEN = 3.5;

@Controller()
export class AnthropicController {
  constructor(
    private readonly replies: ModelReplies,
    private readonly turns: ModelTurns,
  ) {}

  @Serves('POST /anthropic/v1/messages')
  answer(
    @CallerOf() caller: Caller,
    @Body() body: VendorRequest,
    @Headers('anthropic-beta') betas: string | undefined,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    return this.replies.answer(
      visitOf(caller, reply),
      MESSAGES,
      body,
      readMessages(body, betas),
      reply,
    );
  }

  /** An estimate, since any model may answer, and a provider's count would have the prompt leave unmasked. */
  @Serves('POST /anthropic/v1/messages/count_tokens')
  async count(@CallerOf() caller: Caller, @Body() body: VendorRequest): Promise<object> {
    const { instructions, history, tools } = readMessages(body, undefined);
    await this.turns.targetOf({ caller }, body.model);
    const said = [...instructions, ...history];
    const bytes = Buffer.byteLength(JSON.stringify([tools, said.map(({ entry }) => entry)]));
    const files = said.flatMap((one) => one.files ?? []).length;
    return { input_tokens: Math.ceil(bytes / BYTES_IN_A_TOKEN) + files * TOKENS_OF_AN_IMAGE };
  }
}
