import type { KafkaSettings } from '@belay/config';
import type { Log } from '@belay/telemetry';
import type { Bus } from '../bus.ts';

/** Waits for the brokers, and creates the topics that are missing. Rejects if they refuse it. */
export async function connectKafka(settings: KafkaSettings, log: Log): Promise<Bus> {
  // Imported late, so that the embedded runtime starts without kafkajs.
  const { KafkaBus } = await import('./kafka-bus.ts');
  return KafkaBus.connect(settings, log);
}
