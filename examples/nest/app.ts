import { Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Belay, defineAgent, type ToolContext } from 'belay';
import { BelayModule, ToolMethod, toolsOf } from 'belay/nest';
import { z } from 'zod';

const Refund = z.object({ amount: z.number() });

@Injectable()
class Payments {
  @ToolMethod({ input: Refund, description: 'Return money to the customer.' })
  refund({ amount }: z.infer<typeof Refund>, { user }: ToolContext) {
    return `Refunded ${amount} euros to ${user}.`;
  }
}

const support = defineAgent({ name: 'support', models: ['auto'], tools: toolsOf(Payments) });

@Injectable()
class Helpdesk {
  constructor(private readonly belay: Belay) {}

  async answer(user: string, question: string) {
    return (await this.belay.run(support, question, { user })).output;
  }
}

@Module({
  imports: [BelayModule.forRoot({ agents: [support] })],
  providers: [Payments, Helpdesk],
})
class AppModule {}

const app = await NestFactory.createApplicationContext(AppModule, { logger: ['error'] });
app.enableShutdownHooks();
console.log(await app.get(Helpdesk).answer('ana', 'Refund me 900 euros.'));
await app.close();
