import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { kafkaSettingsOf } from '@belay/config';
import { SERVICES } from '@belay/messages';
import { COUNTERS, GAUGES } from '@belay/telemetry';
import { parse } from 'yaml';
import { CHART, manifestsOf, ofKind, render } from './chart.ts';
import { workloadsOfChart } from './chart-workloads.ts';
import { ROOT } from './programs.ts';
import { EXAMPLE, SECURED } from './values.ts';

const read = (file) => readFileSync(join(ROOT, file), 'utf8');
const nameOf = ({ metadata }) => metadata.name.replace(/^belay-/, '');
const mentioning = (manifests, text) =>
  manifests.filter((one) => JSON.stringify(one.spec ?? {}).includes(text)).map(nameOf);
const byName = (manifests, kind) =>
  Object.fromEntries(ofKind(manifests, kind).map((one) => [nameOf(one), one.spec]));

const OAUTH = {
  mechanism: 'OAUTHBEARER',
  secret: 'client',
  oauth: {
    tokenUrl: 'https://login.example.com:8443/token',
    scope: 'a b',
    extensions: { identityPoolId: 'pool-1', logicalCluster: 'lkc-1' },
  },
};
const IAM = { mechanism: 'AWS_MSK_IAM', awsRegion: 'eu-west-1' };

it("has the package's version", () => {
  expect(parse(read(`${CHART}/Chart.yaml`)).appVersion).toBe(
    JSON.parse(read('package.json')).version,
  );
});

it('gives each service a Deployment and a disruption budget, and the same to compose', async () => {
  const [split, single] = await Promise.all([manifestsOf(), manifestsOf({ layout: 'single' })]);
  for (const kind of ['Deployment', 'PodDisruptionBudget']) {
    expect(ofKind(split, kind).map(nameOf).sort()).toEqual([...SERVICES].sort());
    expect(ofKind(single, kind).map(nameOf)).toEqual(['all']);
  }
  const { services } = parse(read('docker-compose.yml'));
  expect(Object.keys(services).sort()).toEqual([...SERVICES, 'kafka', 'mongo'].sort());
});

it('gives each secret to the one service that needs it', async () => {
  const manifests = await manifestsOf(SECURED);
  expect(mentioning(manifests, '"providers"')).toEqual(['llm-router']);
  expect(mentioning(manifests, '"webhooks"')).toEqual(['approval-service']);
  expect(mentioning(manifests, '"audit"')).toEqual(['trace-collector']);
  expect(mentioning(manifests, 'BELAY_ADMIN_KEY')).toEqual(['gateway']);
});

it.each([
  ['models', EXAMPLE.config, ['llm-router']],
  ['webhooks', { webhooks: { desk: {} } }, ['approval-service', 'llm-router']],
  ['MCP servers', { mcpServers: { a: {} } }, ['llm-router', 'tool-runner']],
  ['HTTP tools', { httpTools: { a: {} } }, ['llm-router', 'tool-runner']],
  ['OIDC', 'oidc: [{ issuer: a }]', [...SERVICES].sort()],
])('opens the internet to the services that %s need', async (_what, config, services) => {
  const policies = ofKind(await manifestsOf({ config }), 'NetworkPolicy');
  expect(mentioning(policies, '"port":443').sort()).toEqual(services);
});

it("opens each exporter's port to the services that send to it", async () => {
  const exporters = [
    { type: 'otlp', url: 'http://collector:4318/v1/traces' },
    { type: 'langfuse', baseUrl: 'https://cloud.langfuse.com' },
    { type: 'json', file: 'spans.jsonl' },
  ];
  const defaults = { env: { OTEL_EXPORTER_OTLP_ENDPOINT: 'collector:4317' } };
  const manifests = await manifestsOf({ defaults, config: { traces: { exporters } } });
  const openTo = (port) => mentioning(ofKind(manifests, 'NetworkPolicy'), `"port":${port}`).sort();
  expect([4317, 4318, 443].map(openTo)).toEqual([
    [...SERVICES].sort(),
    ['trace-collector'],
    ['llm-router', 'trace-collector'],
  ]);
});

it('lets only the gateway reach the other services', async () => {
  const policies = byName(await manifestsOf(), 'NetworkPolicy');
  for (const service of SERVICES.filter((name) => name !== 'gateway')) {
    const matchLabels = expect.objectContaining({ 'app.kubernetes.io/component': 'gateway' });
    expect(policies[service].ingress).toEqual([
      { ports: [{ port: 7420 }], from: [{ podSelector: { matchLabels } }] },
    ]);
  }
});

it('scales each service on the topics that its code consumes, and leaves the count to KEDA', async () => {
  const kafka = { ...SECURED.kafka, brokers: ['kafka:9092', 'b.example.com:9093'] };
  const manifests = await manifestsOf({ autoscaling: { enabled: true }, kafka });
  const [scalers, deployments] = ['ScaledObject', 'Deployment'].map((of) => byName(manifests, of));
  for (const service of SERVICES) {
    const code = globSync(`apps/${service}/src/**/*.ts`, { cwd: ROOT }).map(read).join();
    const topics = [...code.matchAll(/@Consume\('([\w-]+)'/g)].map(([, name]) => `belay.${name}`);
    const groups = (scalers[service]?.triggers ?? []).map((one) => one.metadata.consumerGroup);
    expect([service, groups.sort()]).toEqual([service, topics.sort()]);
    expect(deployments[service].replicas).toBe(topics.length > 0 ? undefined : 2);
  }
  expect(scalers['llm-router'].triggers[0]).toMatchObject({
    authenticationRef: { name: ofKind(manifests, 'TriggerAuthentication')[0].metadata.name },
    metadata: {
      bootstrapServers: 'kafka.belay.svc:9092,b.example.com:9093',
      tls: 'enable',
      sasl: 'scram_sha512',
    },
  });
});

describe('a login to Kafka with tokens', () => {
  const secrets = {
    belay: { BELAY_MONGO_URL: 'm', BELAY_ADMIN_KEY: 'k' },
    client: { username: 'id', password: 's' },
  };

  async function releaseWith(sasl) {
    const kafka = {
      tls: { enabled: true },
      sasl,
      replicationFactor: 3,
      maxMessageBytes: 2_097_164,
    };
    const manifests = await manifestsOf({ kafka, autoscaling: { enabled: true } });
    const pods = ['Job', 'Deployment'].flatMap((kind) =>
      workloadsOfChart(manifests, kind, secrets),
    );
    return {
      settings: pods.map(({ env }) => kafkaSettingsOf(env)),
      egress: byName(manifests, 'NetworkPolicy')['kafka-login'].egress,
      trigger: byName(manifests, 'ScaledObject')['llm-router'].triggers[0],
      authentication: ofKind(manifests, 'TriggerAuthentication')[0].spec,
      map: ofKind(manifests, 'ConfigMap')[0],
    };
  }
  const inEveryPod = (sasl) =>
    Array(SERVICES.length + 1).fill(
      expect.objectContaining({ sasl, replicationFactor: 3, maxMessageBytes: 2_097_164 }),
    );

  it('reaches every pod, the network policy and KEDA for OAuth', async () => {
    const { settings, egress, trigger, authentication, map } = await releaseWith(OAUTH);
    expect(settings).toEqual(
      inEveryPod({ mechanism: 'oauthbearer', ...secrets.client, ...OAUTH.oauth }),
    );
    expect([egress, trigger.metadata.sasl]).toEqual([[{ ports: [{ port: 8443 }] }], 'oauthbearer']);
    expect(
      authentication.configMapTargetRef.map(({ parameter, name, key }) => [
        parameter,
        name,
        map.data[key],
      ]),
    ).toEqual([
      ['oauthExtensions', map.metadata.name, 'identityPoolId=pool-1,logicalCluster=lkc-1'],
      ['oauthTokenEndpointUri', map.metadata.name, OAUTH.oauth.tokenUrl],
      ['scopes', map.metadata.name, 'a,b'],
    ]);
  });

  it("does so for MSK's IAM", async () => {
    const { settings, egress, trigger, authentication } = await releaseWith(IAM);
    expect(settings).toEqual(inEveryPod({ mechanism: 'aws_msk_iam', region: 'eu-west-1' }));
    expect(egress[0]).toEqual({ ports: [{ port: 443 }] });
    expect(authentication).toEqual({ podIdentity: { provider: 'aws' } });
    expect(trigger).toMatchObject({
      authenticationRef: { name: 'belay' },
      metadata: { sasl: 'oauthbearer', saslTokenProvider: 'aws_msk_iam', awsRegion: 'eu-west-1' },
    });
  });
});

it("applies a service's own settings, rolls on a new config, and outwaits the drain", async () => {
  const services = { gateway: { replicas: 0, resources: { limits: { memory: '2Gi' } } } };
  const edited = { ...EXAMPLE, files: { 'refund-agent.yaml': '' }, services, drainSeconds: 900 };
  const [before, after] = (await Promise.all([EXAMPLE, edited].map(manifestsOf))).map((all) =>
    byName(all, 'Deployment'),
  );
  expect([after.gateway.replicas, after.orchestrator.replicas]).toEqual([0, 2]);
  expect(after.gateway.template.spec.containers[0].resources).toEqual({
    requests: before.gateway.template.spec.containers[0].resources.requests,
    limits: { memory: '2Gi' },
  });
  expect(after.orchestrator.template.metadata).not.toEqual(before.orchestrator.template.metadata);
  expect(after['llm-router'].template.spec.terminationGracePeriodSeconds).toBe(930);
});

it('ships alerts and a dashboard that use every metric, and no other', async () => {
  const monitoring = { podMonitor: true, alerts: true, dashboard: true };
  const manifests = await manifestsOf({ monitoring });
  const { panels } = JSON.parse(ofKind(manifests, 'ConfigMap')[0].data['belay.json']);
  const used = JSON.stringify([panels, byName(manifests, 'PrometheusRule').belay.groups]);
  expect(new Set(used.match(/belay_\w+/g))).toEqual(
    new Set(Object.keys({ ...COUNTERS, ...GAUGES })),
  );
});

it.each([
  [{ replicas: 3 }, /'replicas' not allowed/],
  [{ services: { router: {} } }, /services.router: .* Use one of: .*llm-router/],
  [{ layout: 'single', services: { gateway: {} } }, /Use one of: all\./],
  [{ kafka: { brokers: ['kafka'] } }, /kafka\/brokers\/0/],
  [{ kafka: { tls: { caSecret: 'ca' } } }, /kafka.tls.enabled: Set it to true/],
  [{ kafka: { sasl: { mechanism: 'PLAIN' } } }, /kafka.sasl: Give both/],
  [{ kafka: { sasl: { mechanism: 'OAUTHBEARER', secret: 's' } } }, /oauth.tokenUrl: Give/],
  [{ kafka: { sasl: { oauth: { scope: 'a' } } } }, /oauth: Set mechanism to OAUTHBEARER/],
  [{ kafka: { sasl: IAM } }, /AWS_MSK_IAM needs .*tls.enabled/],
  [
    {
      kafka: { sasl: { ...OAUTH, oauth: { ...OAUTH.oauth, audience: 'a' } } },
      autoscaling: { enabled: true },
    },
    /audience: KEDA cannot/,
  ],
  [{ ingress: { enabled: true } }, /ingress.host: Give/],
  [{ config: 'belay.yaml' }, /config: Give a map, or .* --set-file/],
  [{ files: EXAMPLE.files }, /files: Nothing reads them/],
])('refuses %j', (values, message) => expect(render(values)).rejects.toThrow(message));
