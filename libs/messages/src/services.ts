/** What a service needs where it is deployed. `npm run generate` writes it into the chart and the compose file. */
interface Manifest {
  /** Names the variables that it alone may see: `secrets.NAME` in the chart, and `NAME.env` for compose. */
  secrets?: string;
  /** Whether it reaches the internet, or the keys of `belay.yaml` that make it do so. */
  internet?: true | string[];
  /** When it is stopped, its open calls get `BELAY_DRAIN_SECONDS` to finish. */
  drains?: boolean;
  /** It gets a `/tmp`, as the scripts of skills need, since its container is read-only. */
  writesFiles?: boolean;
}

export const MANIFESTS = {
  gateway: { secrets: 'signIn' },
  orchestrator: {},
  'llm-router': { secrets: 'providers', internet: true, drains: true },
  'contract-validator': {},
  'approval-service': { secrets: 'webhooks', internet: ['webhooks'] },
  'budget-ledger': {},
  'tool-runner': {
    secrets: 'tools',
    internet: ['mcpServers', 'httpTools', 'skills'],
    writesFiles: true,
  },
  knowledge: { secrets: 'knowledge', internet: ['knowledge'] },
  'trace-collector': { secrets: 'traces' },
} as const satisfies Record<string, Manifest>;

export type ServiceName = keyof typeof MANIFESTS;
export const SERVICES: readonly ServiceName[] = Object.keys(MANIFESTS) as ServiceName[];

export type ServiceWithSecrets = {
  [Name in ServiceName]: (typeof MANIFESTS)[Name] extends { secrets: string } ? Name : never;
}[ServiceName];
