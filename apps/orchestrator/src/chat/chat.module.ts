import { Module } from '@nestjs/common';
import { CoreModule } from '../core/core.module.ts';
import { ChatController } from './chat.controller.ts';
import { Chats } from './chats.ts';
import { MessagesController } from './messages.controller.ts';
import { Rewinds } from './rewinds.ts';
import { Transcripts } from './transcripts.ts';
import { Turns } from './turns.ts';

/** A browser's chat, as the runs of one thread. */
@Module({
  imports: [CoreModule],
  controllers: [ChatController, MessagesController],
  providers: [Chats, Rewinds, Transcripts, Turns],
})
export class ChatModule {}
