import { ConfigError, type KafkaSettings } from '@belay/config';
import { type Connection, createKafka } from './client.ts';

type Fault = Error & { code?: string | number; type?: string; topic?: string; errors?: Fault[] };

const BAD_CERTIFICATE = /CERT|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$/;
/** kafkajs reports a connection that is lost during a login as a failed login, and MSK does so when it throttles. */
const PASSING = /Closed connection|Connection error|Not connected|timed out|Too many connects/;

const rootOf = (error: Fault): Fault => (error.cause ? rootOf(error.cause as Fault) : error);

function tlsAdvice({ code = '', message }: Fault): string | undefined {
  const name = String(code);
  const reason = message.replace(/^Connection error: |;.*/g, '');
  if (name === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return `has a certificate for another host (${reason}). BELAY_KAFKA_BROKERS and the brokers' advertised listeners must use a name that it holds.`;
  }
  if (/^ERR_SSL_.*ALERT_.*(CERTIFICATE|UNKNOWN_CA|HANDSHAKE_FAILURE)/.test(name)) {
    return `refused the TLS handshake (${name}). Set BELAY_KAFKA_TLS_CERT_FILE and BELAY_KAFKA_TLS_KEY_FILE to a client certificate that it trusts.`;
  }
  if (name === 'CERT_HAS_EXPIRED' || name === 'CERT_NOT_YET_VALID') {
    return `has a certificate that is not valid now (${reason}). Renew it or the CA in BELAY_KAFKA_TLS_CA_FILE, or correct the clock.`;
  }
  if (BAD_CERTIFICATE.test(name)) {
    return `has a certificate that is not trusted (${reason}). Set BELAY_KAFKA_TLS_CA_FILE to the CA that signed it.`;
  }
  return undefined;
}

function saslAdvice({ name, type, message }: Fault, { sasl }: KafkaSettings): string | undefined {
  if (type === 'UNSUPPORTED_SASL_MECHANISM') {
    return 'does not offer this SASL mechanism. Set BELAY_KAFKA_SASL_MECHANISM to one that it does.';
  }
  if (type === 'ILLEGAL_SASL_STATE') {
    return 'takes no SASL on this port. Give its SASL port in BELAY_KAFKA_BROKERS, or remove every BELAY_KAFKA_SASL_*.';
  }
  if (name === 'KafkaJSSASLAuthenticationError' && !PASSING.test(message)) {
    if (sasl?.mechanism === 'oauthbearer') {
      return `refused the token (${message}). It must be valid now, and from an issuer that the brokers trust. Check BELAY_KAFKA_OAUTH_SCOPE, BELAY_KAFKA_OAUTH_AUDIENCE and BELAY_KAFKA_OAUTH_EXTENSIONS.`;
    }
    if (sasl?.mechanism === 'aws_msk_iam') {
      return `refused the AWS identity (${message}). Allow it kafka-cluster:Connect, and set BELAY_KAFKA_AWS_REGION if the cluster is not in ${sasl.region}.`;
    }
    return 'refused the user name or password. Check BELAY_KAFKA_SASL_USERNAME, and BELAY_KAFKA_SASL_PASSWORD or its file.';
  }
  return undefined;
}

const BY_HAND =
  "Set BELAY_KAFKA_MAX_MESSAGE_BYTES, BELAY_KAFKA_PARTITIONS and BELAY_KAFKA_REPLICATION_FACTOR to what the cluster allows, or make Belay's topics by hand.";
const RIGHTS = "Let Belay's user create and describe the topics with its prefix.";
const ADVICE_ON_TOPIC: Record<string, string> = {
  POLICY_VIOLATION: BY_HAND,
  INVALID_CONFIG: BY_HAND,
  INVALID_PARTITIONS: BY_HAND,
  INVALID_TOPIC_EXCEPTION: 'Choose another BELAY_TOPIC_PREFIX.',
  TOPIC_AUTHORIZATION_FAILED: RIGHTS,
  CLUSTER_AUTHORIZATION_FAILED: RIGHTS,
};

function topicAdvice({ errors = [] }: Fault): string | undefined {
  const refused = errors.filter(({ type = '', topic }) => topic && type in ADVICE_ON_TOPIC);
  const type = refused[0]?.type;
  const topics = refused.map(({ topic }) => topic).join(', ');
  return type && `refused to create ${topics} (${type}). ${ADVICE_ON_TOPIC[type]}`;
}

/** Why a connection fails, or nothing when it succeeds. */
async function probe(connection: Connection): Promise<Fault | undefined> {
  const admin = createKafka(connection).admin();
  return admin
    .connect()
    .then(() => undefined, rootOf)
    .finally(() => admin.disconnect());
}

/**
 * A broker hangs up without a word on the wrong protocol, but so does a proxy whose broker is
 * still starting. Only an answer in another protocol tells them apart. No probe has the password.
 */
async function protocolAdvice({ brokers, tls, sasl }: KafkaSettings): Promise<string | undefined> {
  if (!sasl) {
    const unknownMechanism = {
      mechanism: 'none',
      authenticationProvider: () => ({ authenticate: async () => undefined }),
    };
    const fault = await probe({ brokers, tls, sasl: unknownMechanism });
    if (fault?.type === 'UNSUPPORTED_SASL_MECHANISM') {
      return 'wants SASL. Set BELAY_KAFKA_SASL_MECHANISM, BELAY_KAFKA_SASL_USERNAME and BELAY_KAFKA_SASL_PASSWORD.';
    }
  }
  if (tls) {
    if (await probe({ brokers })) return undefined;
    return 'takes no TLS on this port. Give its TLS port in BELAY_KAFKA_BROKERS, or remove BELAY_KAFKA_TLS.';
  }
  const fault = await probe({ brokers, tls: {} });
  return !fault || tlsAdvice(fault) ? 'wants TLS. Set BELAY_KAFKA_TLS=true.' : undefined;
}

/** What to tell the operator, when no wait can mend a failure to connect. */
export async function refusalBehind(
  error: Error,
  settings: KafkaSettings,
): Promise<ConfigError | undefined> {
  const fault = rootOf(error);
  const hungUp = fault.name === 'KafkaJSConnectionClosedError' || fault.code === 'ECONNRESET';
  const advice = hungUp
    ? await protocolAdvice(settings)
    : (tlsAdvice(fault) ?? saslAdvice(fault, settings) ?? topicAdvice(fault));
  return advice ? new ConfigError(`Kafka at ${settings.brokers.join()} ${advice}`) : undefined;
}
