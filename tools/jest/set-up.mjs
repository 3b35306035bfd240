// At most one Kafka and one MongoDB for all files. Tests keep apart by topic prefix and database.
import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chosenFiles } from './sequencer.mjs';
import { usesKafka, usesMongo } from './suites.mjs';
import tearDown from './tear-down.mjs';

async function startServers({ folder, servers }) {
  const sources = chosenFiles.map((file) => readFileSync(file, 'utf8'));
  const [needsKafka, needsMongo] = [sources.some(usesKafka), sources.some(usesMongo)];
  if (!needsKafka && !needsMongo) return;

  const { ServerError, startKafka, startMongo } = await import('../servers/dist/index.js');
  const starts = await Promise.allSettled([
    needsKafka && startKafka(folder),
    needsMongo && startMongo(folder),
  ]);
  const [kafka, mongo] = starts.map(({ value }) => value);
  servers.push(...[kafka, mongo].filter(Boolean));
  const failure = starts.find(({ status }) => status === 'rejected')?.reason;
  if (failure) {
    await tearDown();
    if (!(failure instanceof ServerError)) throw failure;
    console.error(failure.message);
    process.exit(1);
  }
  if (kafka) process.env.TEST_KAFKA_BROKER = kafka.kafkaBroker;
  if (mongo) process.env.TEST_MONGO_URL = mongo.mongoUrl;
}

export default async function () {
  const folder = mkdtempSync(join(tmpdir(), 'belay-test-'));
  globalThis.belayTests = { folder, servers: [] };
  // The tests start hundreds of programs, which would each compile the same modules.
  process.env.NODE_COMPILE_CACHE = join(folder, 'compiled');
  await startServers(globalThis.belayTests);
}
