export type { KafkaSettings } from '@belay/config';
export { Backlog } from './backlog.ts';
export { Bus, type BusRecord, type Consumer, type Delivery, type Topic } from './bus.ts';
export { Courier } from './courier.ts';
export { DeadLetters } from './dead-letters.ts';
export { EmbeddedBus } from './embedded/embedded-bus.ts';
export { connectKafka } from './kafka/connect.ts';
export {
  auditOf,
  commandTo,
  erasedReply,
  eraseUserOrder,
  HeldUp,
  type Incoming,
  noticeOf,
  type Outgoing,
  type Refusal,
  spansTo,
} from './message.ts';
export { Parked, ParkedError } from './parked.ts';
export { BusServer, Consume } from './transport.ts';
export { type Subscription, Wakeups } from './wakeups.ts';
