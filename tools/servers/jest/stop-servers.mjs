import { rmSync } from 'node:fs';

export default async function () {
  const { folder, servers } = globalThis.belayTestServers;
  await servers.stop();
  rmSync(folder, { recursive: true, force: true });
}
