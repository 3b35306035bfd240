import type { Bus } from '@belay/bus';
import type { Store } from '@belay/store';
import type { SlowWork } from '@belay/telemetry';

// OpenTelemetry's instrumentations of kafkajs and MongoDB would export each message's key and each
// error's text, with a span for every message and every sweep. So a batch is timed here.

export function watchSends(bus: Bus, system: string, slow: SlowWork): void {
  const send = bus.send.bind(bus);
  bus.send = (records) => {
    if (records.length === 0) return send(records);
    return slow.watch(
      () => send(records),
      () => {
        const topics = [...new Set(records.map(({ topic }) => topic))].sort();
        const only = topics.length === 1 ? topics[0] : undefined;
        return {
          name: only ? `send ${only}` : 'send',
          kind: 'PRODUCER',
          attributes: {
            'messaging.system': system,
            'messaging.operation.name': 'send',
            'messaging.destination.name': only,
            'messaging.batch.message_count': records.length,
            'belay.topics': topics.join(),
          },
        };
      },
    );
  };
}

export function watchWrites(store: Store, system: string, slow: SlowWork): void {
  function watched<Args extends [unknown[], ...unknown[]], Result>(
    operation: string,
    collection: string,
    write: (...args: Args) => Promise<Result>,
  ): typeof write {
    return (...args) =>
      slow.watch(
        () => write(...args),
        () => ({
          name: `${operation} ${collection}`,
          kind: 'CLIENT',
          attributes: {
            'db.system.name': system,
            'db.operation.name': operation,
            'db.collection.name': collection,
            'db.operation.batch.size': args[0].length,
          },
        }),
      );
  }

  const [journalOf, tableOf] = [store.journal.bind(store), store.table.bind(store)];
  store.journal = (name) => {
    const journal = journalOf(name);
    return { ...journal, append: watched('append', name, journal.append) };
  };
  store.table = (name, indexes) => {
    const table = tableOf(name, indexes);
    return { ...table, put: watched('put', name, table.put) };
  };
  store.blobs.put = watched('put', 'blobs', store.blobs.put.bind(store.blobs));
}
