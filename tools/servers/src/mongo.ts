import { join } from 'node:path';
import { cached, runProgram } from './downloads.ts';
import { type Server, startServer } from './server-process.ts';

export const MONGO_VERSION = '8.3';

function downloadMongo(folder: string): Promise<void> {
  const channel = ['--override-channels', '-c', 'conda-forge'];
  const create = ['create', '-qyp', folder, ...channel, `mongodb=${MONGO_VERSION}`];
  return runProgram('micromamba', create, 'micromamba (https://mamba.readthedocs.io)');
}

/** A standalone server will do, since Belay uses no transactions. */
export async function startMongoProcess(
  folder: string,
  port: number,
  extraFlags: string[] = [],
): Promise<Server> {
  const home = await cached(`mongodb-${MONGO_VERSION}`, downloadMongo);
  const server = { name: 'MongoDB', port, logFile: join(folder, 'mongo.log') };
  return startServer(server, join(home, 'bin/mongod'), [
    `--dbpath=${join(folder, 'data')}`,
    `--port=${port}`,
    '--bind_ip=127.0.0.1',
    '--nounixsocket',
    '--quiet',
    '--slowms=5000',
    '--wiredTigerCacheSizeGB=0.5',
    '--setParameter=diagnosticDataCollectionEnabled=false',
    ...extraFlags,
  ]);
}
