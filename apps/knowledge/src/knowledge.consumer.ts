import { Consume, type Incoming, type Refusal } from '@belay/bus';
import type { Bodies } from '@belay/messages';
import { Controller } from '@nestjs/common';
import { Replies } from './embedding/replies.ts';
import { Memories } from './memories/memories.ts';
import { ToolCalls } from './tool-calls.ts';

@Controller()
export class KnowledgeConsumer {
  constructor(
    private readonly calls: ToolCalls,
    private readonly replies: Replies,
    private readonly memories: Memories,
  ) {}

  @Consume('knowledge')
  async onMessages(batch: Incoming<Bodies['knowledge']>[]): Promise<Refusal[]> {
    const handled = batch.map(async (message) => {
      const { tenant, body } = message;
      if (body.type === 'knowledge.call') return this.calls.take({ ...message, body });
      if (body.type === 'memory.erase') return this.memories.erase(tenant, body);
      return this.replies.deliver(tenant, body, message.traceparent);
    });
    await Promise.all(handled);
    return [];
  }
}
