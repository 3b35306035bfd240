import { rmSync } from 'node:fs';

export default async function () {
  const { folder, servers } = globalThis.belayTests;
  await Promise.all(servers.map((server) => server.stop()));
  rmSync(folder, { recursive: true, force: true });
}
