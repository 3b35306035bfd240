import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { freePort, fromCondaForge, startChild } from '@belay/servers';
import { untilItWorks } from './shared/http.mjs';
import { converse, openingOf, requireFor, stepsFor } from './shared/peer.mjs';

/** PostgreSQL will not run as root. In a user namespace, root can pass for another user. */
const AS_A_USER = process.getuid() === 0 ? ['unshare', '--map-user=1000', '--map-group=1000'] : [];

export const prepare = () =>
  Promise.all([requireFor('@dbos-inc/dbos-sdk', '5.3.0'), fromCondaForge('postgresql', '18')]);

async function startPostgres(home, folder) {
  const [data, port] = [join(folder, 'postgres'), await freePort()];
  function command(name, ...flags) {
    const [program, ...args] = [...AS_A_USER, join(home, 'bin', name), ...flags];
    return [program, args];
  }
  execFileSync(
    ...command('initdb', data, '-U', 'belay', '-A', 'trust', '--no-locale', '-E', 'UTF8'),
  );
  const flags = ['-D', data, '-h', '127.0.0.1', '-p', String(port), '-k', '', '-B', '512MB'];
  const server = startChild(...command('postgres', ...flags), { stdio: 'ignore' });
  const url = `postgresql://belay@127.0.0.1:${port}`;
  await untilItWorks(async () => execFileSync(...command('pg_isready', '-d', `${url}/postgres`)));
  return { ...server, url };
}

export async function start({ folder, modelUrl, workload }) {
  const [require, home] = await prepare();
  const [{ DBOS }, postgres] = [require('@dbos-inc/dbos-sdk'), await startPostgres(home, folder)];
  const steps = Object.entries(stepsFor(modelUrl, workload)).map(([name, step]) => [
    name,
    DBOS.registerStep(step, { name }),
  ]);
  const durable = Object.fromEntries(steps);
  const refund = DBOS.registerWorkflow((id) => converse(openingOf(workload, id), durable), {
    name: 'refund',
  });
  DBOS.setConfig({
    name: 'refunds',
    systemDatabaseUrl: `${postgres.url}/refunds`,
    enableOTLP: false,
    logLevel: 'error',
  });
  await DBOS.launch();
  return { refund: (id) => refund(id), stop: () => DBOS.shutdown().then(postgres.stop) };
}
