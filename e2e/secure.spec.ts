import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { connectKafka } from '@belay/bus';
import { clusterSettings, ConfigError } from '@belay/config';
import { SERVICES } from '@belay/messages';
import { startOnCluster } from '@belay/runtime';
import { startSecuredServers } from '@belay/servers';
import { CLI, launch } from './support/processes.ts';
import { useStack } from './support/stack.ts';
import { until } from './support/waiting.ts';

const WRONG_PASSWORD = 'not-the-password';
const PREFIX = `${randomUUID()}.`;
let servers, brokers, certificates;

const tls = (ca = certificates.ca) => ({
  BELAY_KAFKA_TLS: 'true',
  BELAY_KAFKA_TLS_CA_FILE: ca.cert,
});
const identity = ({ cert, key }) => ({
  BELAY_KAFKA_TLS_CERT_FILE: cert,
  BELAY_KAFKA_TLS_KEY_FILE: key,
});
const login = (mechanism, password = servers.kafkaUser.password) => ({
  BELAY_KAFKA_SASL_MECHANISM: mechanism,
  BELAY_KAFKA_SASL_USERNAME: servers.kafkaUser.username,
  BELAY_KAFKA_SASL_PASSWORD: password,
});
const byAnotherName = (address) => address.replace('127.0.0.1', 'localhost');

function mongoUrl({
  host = servers.mongoHost,
  ca = certificates.ca,
  client = certificates.client,
} = {}) {
  const options = {
    tls: 'true',
    tlsCAFile: ca.cert,
    ...(client && { tlsCertificateKeyFile: client.keyAndCert }),
  };
  return `mongodb://${host}/belay?${new URLSearchParams(options)}`;
}

const environment = (broker, ...variables) =>
  Object.assign(
    {
      BELAY_KAFKA_BROKERS: broker,
      BELAY_MONGO_URL: mongoUrl(),
      BELAY_TOPIC_PREFIX: PREFIX,
      BELAY_KAFKA_PARTITIONS: '1',
      BELAY_HOST: '127.0.0.1',
      PORT: '0',
    },
    ...variables,
  );

const test = useStack(async (stack) => {
  servers = await startSecuredServers(stack.folder);
  ({ kafkaBrokers: brokers, certificates } = servers);
  stack.stop = servers.stop;

  const passwordFile = join(stack.folder, 'kafka.password');
  writeFileSync(passwordFile, `${servers.kafkaUser.password}\n`);
  const variables = environment(brokers.sasl, tls(), login('SCRAM-SHA-512', ''), {
    BELAY_KAFKA_SASL_PASSWORD_FILE: passwordFile,
    BELAY_CONFIG: stack.config,
  });
  const runtime = await startOnCluster(SERVICES, {
    ...clusterSettings(variables),
    adminKey: stack.adminKey,
  });
  stack.url = runtime.url;
  stack.stop = () => runtime.stop().finally(servers.stop);
});

test('a run completes over SASL and TLS', async (t) => {
  expect(await t.run(await t.agent('echo'))).toMatchObject({ status: 'completed', output: 'go' });
});

describe('Kafka', () => {
  function open(given, warnings = []) {
    const log = { warn: (_, message) => warnings.push(message) };
    return connectKafka(clusterSettings(environment(...given)).kafka, log);
  }

  async function expectRoundTrip(bus) {
    const [text, heard] = [randomUUID(), []];
    const listener = await bus.listen('runs', (one) => heard.push(one));
    bus.broadcast('runs', text);
    await until(() => heard.includes(text));
    await listener.stop();
    await bus.close();
    expect(heard).toContain(text);
  }

  it.concurrent.each(
    [
      ['TLS alone', () => [brokers.tls, tls()]],
      ['a client certificate', () => [brokers.mtls, tls(), identity(certificates.client)]],
      [
        'a client certificate and its key in one file',
        ({ keyAndCert } = certificates.client) => [
          brokers.mtls,
          tls(),
          identity({ cert: keyAndCert, key: keyAndCert }),
        ],
      ],
      ['PLAIN', () => [brokers.sasl, tls(), login('PLAIN')]],
      ['SCRAM-SHA-256', () => [brokers.sasl, tls(), login('SCRAM-SHA-256')]],
      ['SCRAM-SHA-512', () => [brokers.sasl, tls(), login('scram-sha-512')]],
    ].map(([name, given]) => ({ name, given })),
  )('carries a message with $name', async ({ given }) => {
    const warnings = [];
    await expectRoundTrip(await open(given(), warnings));
    expect(warnings.join()).not.toContain('in the clear');
  });

  it.concurrent('takes PLAIN without TLS, with a warning', async () => {
    const warnings = [];
    await expectRoundTrip(await open([brokers.clearsasl, login('PLAIN')], warnings));
    expect(warnings.join()).toMatch(/in the clear. Set BELAY_KAFKA_TLS=true/);
  });

  it.concurrent.each([
    ...['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'].map((mechanism) => [
      `a wrong password with ${mechanism}`,
      () => [brokers.sasl, tls(), login(mechanism, WRONG_PASSWORD)],
      /refused the user name or password.*BELAY_KAFKA_SASL_PASSWORD/,
    ]),
    [
      'a mechanism that is off',
      () => [brokers.clearsasl, login('SCRAM-SHA-256')],
      /does not offer.*BELAY_KAFKA_SASL_MECHANISM/,
    ],
    ['no SASL on a SASL port', () => [brokers.sasl, tls()], /wants SASL. Set BELAY_KAFKA_SASL_/],
    ['SASL on a port without it', () => [brokers.tls, tls(), login('PLAIN')], /takes no SASL/],
    [
      'an untrusted CA',
      () => [brokers.tls, tls(certificates.stranger)],
      /not trusted.*BELAY_KAFKA_TLS_CA_FILE/,
    ],
    [
      'a private CA that is not given',
      () => [brokers.tls, { BELAY_KAFKA_TLS: 'true' }],
      /not trusted.*BELAY_KAFKA_TLS_CA_FILE/,
    ],
    [
      'a wrong host name',
      () => [byAnotherName(brokers.tls), tls()],
      /another host.*localhost.*BELAY_KAFKA_BROKERS/,
    ],
    ['no client certificate', () => [brokers.mtls, tls()], /handshake.*BELAY_KAFKA_TLS_CERT_FILE/],
    [
      "a stranger's client certificate",
      () => [brokers.mtls, tls(), identity(certificates.stranger)],
      /handshake.*BELAY_KAFKA_TLS_CERT_FILE/,
    ],
    ['plaintext on a TLS port', () => [brokers.tls], /wants TLS. Set BELAY_KAFKA_TLS=true/],
    ['SASL in plaintext on a TLS port', () => [brokers.sasl, login('PLAIN')], /wants TLS/],
    [
      'TLS on a plaintext port',
      () => [brokers.plaintext, tls()],
      /takes no TLS.*BELAY_KAFKA_BROKERS/,
    ],
  ])('is refused with %s', async (_, given, advice) => {
    const error = await open(given()).catch((error) => error);
    expect(error).toBeInstanceOf(ConfigError);
    expect(error.message).toMatch(advice);
  });

  it.concurrent.each([
    ['TLS', () => [brokers.tls, tls()]],
    ['plaintext', () => [brokers.plaintext]],
  ])('is waited for in %s behind a proxy that hangs up', async (_, given) => {
    const [[broker, ...variables], warnings] = [given(), []];
    const proxy = createServer((socket) => {
      socket.on('error', () => undefined);
      if (warnings.length === 0) return socket.resume().end();
      const upstream = connect(broker.split(':')[1], '127.0.0.1').on('error', () => undefined);
      socket.pipe(upstream).pipe(socket);
    }).listen(0, '127.0.0.1');
    await once(proxy, 'listening');
    await expectRoundTrip(
      await open([`127.0.0.1:${proxy.address().port}`, ...variables], warnings),
    );
    proxy.close();
    expect(warnings[0]).toMatch(/will be tried again/);
  });
});

describe('MongoDB', () => {
  // Each waits out the driver's search for a server, so they all run at once.
  it.concurrent('is refused with advice for each mistake in TLS', async () => {
    const urls = {
      untrustedCa: mongoUrl({ ca: certificates.stranger }),
      wrongName: mongoUrl({ host: byAnotherName(servers.mongoHost) }),
      plaintext: `mongodb://${servers.mongoHost}`,
      noClientCertificate: mongoUrl({ client: null }),
      strangersCertificate: mongoUrl({ client: certificates.stranger }),
      certificateWithoutKey: mongoUrl({ client: { keyAndCert: certificates.client.cert } }),
      missingFile: mongoUrl({ ca: { cert: `${certificates.ca.cert}.missing` } }),
      tlsOnPlaintextPort: mongoUrl({ host: new URL(process.env.TEST_MONGO_URL).host }),
    };
    const refusals = Object.entries(urls).map(async ([mistake, BELAY_MONGO_URL]) => {
      const settings = clusterSettings(environment(brokers.plaintext, { BELAY_MONGO_URL }));
      return [mistake, await startOnCluster(['gateway'], settings).catch(({ message }) => message)];
    });
    expect(Object.fromEntries(await Promise.all(refusals))).toEqual({
      untrustedCa: expect.stringMatching(/BELAY_MONGO_URL. Its tlsCAFile must/),
      wrongName: expect.stringMatching(/localhost.*BELAY_MONGO_URL. Its host must/),
      plaintext: expect.stringMatching(/BELAY_MONGO_URL.*tls=true/),
      noClientCertificate: expect.stringMatching(/BELAY_MONGO_URL.*client certificate/),
      strangersCertificate: expect.stringMatching(/BELAY_MONGO_URL.*client certificate/),
      certificateWithoutKey: expect.stringMatching(/BELAY_MONGO_URL.*certificate and its key/),
      missingFile: expect.stringMatching(/ENOENT.*\.missing.*BELAY_MONGO_URL/),
      tlsOnPlaintextPort: expect.stringMatching(/not accepting SSL.*BELAY_MONGO_URL/),
    });
  });
});

describe('belay serve', () => {
  it.concurrent.each([
    [
      'a wrong password for Kafka',
      () => [tls(), login('PLAIN', WRONG_PASSWORD)],
      /^Kafka at \S+ refused the user name or password.*\n$/,
    ],
    [
      'a wrong password for MongoDB',
      () => [
        { BELAY_MONGO_URL: mongoUrl({ host: `belay:${WRONG_PASSWORD}@${servers.mongoHost}` }) },
      ],
      /^MongoDB .*Authentication failed.*BELAY_MONGO_URL.\n$/,
    ],
    [
      "an untrusted CA, even with Node's checks off",
      () => [
        tls(certificates.stranger),
        login('PLAIN', WRONG_PASSWORD),
        { NODE_TLS_REJECT_UNAUTHORIZED: '0' },
      ],
      /^Kafka at \S+ has a certificate that is not trusted/m,
    ],
  ])('exits on %s, and prints no password', async (_, given, message) => {
    const env = environment(brokers.sasl, { BELAY_LOG_LEVEL: 'trace' }, ...given());
    const program = launch([CLI, 'serve', 'gateway'], { env });
    expect(await program.exited).toBe(1);
    expect(program.output).toMatch(message);
    expect(program.output).not.toContain(WRONG_PASSWORD);
  });
});
