import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort, serverFolder, startMongoProcess } from '@belay/servers';
import { openMongo } from '@belay/store';
import mongoose from 'mongoose';
import { CLUSTER } from './support/installations.ts';
import { request } from './support/tenant.ts';
import { sleep } from './support/waiting.ts';

const HOST_UNREACHABLE = 6;

const folder = mkdtempSync(join(tmpdir(), 'belay-mongo-faults-'));
let server, mongoUrl, client, store;

beforeAll(async () => {
  const port = await freePort();
  const flags = ['--setParameter=enableTestCommands=1'];
  server = await startMongoProcess(serverFolder(folder, 'mongo'), port, flags);
  mongoUrl = `mongodb://127.0.0.1:${port}`;
  client = new mongoose.mongo.MongoClient(mongoUrl);
  store = await openMongo(mongoUrl);
});

afterAll(async () => {
  await Promise.all([store.close(), client.close()]);
  await server.stop();
  rmSync(folder, { recursive: true });
});

// Otherwise SIGKILL takes back a claim that a worker has been told of, and the call goes out again.
it('counts no write on a standalone MongoDB before its journal has it', async () => {
  const row = (version) => ({ tenant: 't', id: 'a', version, body: '{}' });
  const [table, journal] = [store.table('rows', []), store.journal('entries')];
  const write = (version) => [table.put([row(version)]), journal.append([row(version)])];
  const admin = client.db('admin');
  const failPoint = 'pauseJournalFlusherBeforeFlush';
  await Promise.all(write(1));

  const { count } = await admin.command({ configureFailPoint: failPoint, mode: 'alwaysOn' });
  await admin.command({ waitForFailPoint: failPoint, timesEntered: count + 1, maxTimeMS: 60_000 });
  const writes = write(2);
  const early = await Promise.race([...writes, sleep(1000, 'nothing')]);
  await admin.command({ configureFailPoint: failPoint, mode: 'off' });

  expect([early, await Promise.all(writes)]).toEqual(['nothing', [[true], [true]]]);
});

// The SDK repeats a request after a 503, and gives up after a 500.
it('answers 503 on every list while MongoDB fails', async () => {
  process.env.BELAY_LOG_LEVEL = 'silent';
  const runtime = await CLUSTER.start({ mongoUrl }, { adminKey: 'key', port: 0 });
  const lists = ['runs', 'agents', 'approvals', 'audit', 'spend', 'keys', 'dead-letters'];
  const statuses = async () =>
    Object.fromEntries(
      await Promise.all(
        lists.map(async (list) => [
          list,
          (await request(runtime.url, 'key', 'GET', `/v1/${list}`)).status,
        ]),
      ),
    );
  const failReads = (mode) =>
    client.db('admin').command({
      configureFailPoint: 'failCommand',
      mode,
      data: { failCommands: ['find'], errorCode: HOST_UNREACHABLE },
    });

  const before = await statuses();
  await failReads('alwaysOn');
  const during = await statuses();
  await failReads('off');
  await runtime.topics.close();
  await runtime.stop();

  const all = (status) => Object.fromEntries(lists.map((list) => [list, status]));
  expect([before, during]).toEqual([all(200), all(503)]);
});

it('names the id that it made for a start whose write may have landed', async () => {
  const runtime = await CLUSTER.start({ mongoUrl }, { adminKey: 'key', port: 0 });
  const send = (method, path, body) => request(runtime.url, 'key', method, `/v1/${path}`, body);
  const leaveInsertsInDoubt = (mode) =>
    client.db('admin').command({
      configureFailPoint: 'failCommand',
      mode,
      data: { failCommands: ['insert'], writeConcernError: { code: 64, errmsg: 'timed out' } },
    });
  await send('PUT', 'agents/a', { name: 'a', models: ['scripted'] });
  const start = { agent: 'a', input: 'go' };

  await leaveInsertsInDoubt('alwaysOn');
  const first = await send('POST', 'runs', start);
  await leaveInsertsInDoubt('off');
  const [, id] = /"id": "(.+?)"/.exec(first.body.detail) ?? [];
  const again = await send('POST', 'runs', { ...start, id });
  await runtime.topics.close();
  await runtime.stop();

  expect([first.status, again.status, again.body.id]).toEqual([503, 200, id]);
});
