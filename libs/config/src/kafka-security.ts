import { createPrivateKey, X509Certificate } from 'node:crypto';
import { z } from 'zod';
import { CertificateFile, PasswordFile, PrivateKeyFile } from './secret-files.ts';

const MECHANISMS = ['plain', 'scram-sha-256', 'scram-sha-512'] as const;
const MECHANISM_HINT = 'Set it to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.';

export interface KafkaSecurity {
  /** PEM texts. */
  tls?: { ca?: string; cert?: string; key?: string };
  sasl?: { mechanism: (typeof MECHANISMS)[number]; username: string; password: string };
}

const Variables = z.object({
  BELAY_KAFKA_TLS: z.stringbool('Set it to true or false.').default(false),
  BELAY_KAFKA_TLS_CA_FILE: CertificateFile.optional(),
  BELAY_KAFKA_TLS_CERT_FILE: CertificateFile.optional(),
  BELAY_KAFKA_TLS_KEY_FILE: PrivateKeyFile.optional(),
  BELAY_KAFKA_SASL_MECHANISM: z
    .string()
    .toLowerCase()
    .pipe(z.enum(MECHANISMS, MECHANISM_HINT))
    .optional(),
  BELAY_KAFKA_SASL_USERNAME: z.string().optional(),
  BELAY_KAFKA_SASL_PASSWORD: z.string().optional(),
  BELAY_KAFKA_SASL_PASSWORD_FILE: PasswordFile.optional(),
});
type Variables = z.output<typeof Variables>;
type Refuse = (variable: keyof Variables, message: string) => undefined;

function tlsOf(set: Variables, refuse: Refuse): KafkaSecurity['tls'] {
  const {
    BELAY_KAFKA_TLS_CA_FILE: ca,
    BELAY_KAFKA_TLS_CERT_FILE: cert,
    BELAY_KAFKA_TLS_KEY_FILE: key,
  } = set;
  if (!set.BELAY_KAFKA_TLS) {
    if (!ca && !cert && !key) return undefined;
    return refuse('BELAY_KAFKA_TLS', 'Set it to true, or remove every BELAY_KAFKA_TLS_*_FILE.');
  }
  if (cert && !key) {
    return refuse('BELAY_KAFKA_TLS_KEY_FILE', 'Set it to the key of BELAY_KAFKA_TLS_CERT_FILE.');
  }
  if (key && !cert) {
    return refuse(
      'BELAY_KAFKA_TLS_CERT_FILE',
      'Set it to the certificate of BELAY_KAFKA_TLS_KEY_FILE.',
    );
  }
  if (cert && key && !new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))) {
    return refuse(
      'BELAY_KAFKA_TLS_KEY_FILE',
      'This is another key. Give the key of the first certificate in BELAY_KAFKA_TLS_CERT_FILE.',
    );
  }
  return { ca, cert, key };
}

function saslOf(set: Variables, refuse: Refuse): KafkaSecurity['sasl'] {
  const { BELAY_KAFKA_SASL_MECHANISM: mechanism, BELAY_KAFKA_SASL_USERNAME: username } = set;
  const password = set.BELAY_KAFKA_SASL_PASSWORD ?? set.BELAY_KAFKA_SASL_PASSWORD_FILE;
  if (!mechanism && !username && !password) return undefined;

  if (!mechanism) refuse('BELAY_KAFKA_SASL_MECHANISM', MECHANISM_HINT);
  if (!username) refuse('BELAY_KAFKA_SASL_USERNAME', 'SASL needs a user name. Set it.');
  if (!password) {
    refuse(
      'BELAY_KAFKA_SASL_PASSWORD',
      'SASL needs a password. Set it, or BELAY_KAFKA_SASL_PASSWORD_FILE.',
    );
  }
  if (set.BELAY_KAFKA_SASL_PASSWORD && set.BELAY_KAFKA_SASL_PASSWORD_FILE) {
    refuse('BELAY_KAFKA_SASL_PASSWORD', 'Set it or BELAY_KAFKA_SASL_PASSWORD_FILE, not both.');
  }
  return mechanism && username && password ? { mechanism, username, password } : undefined;
}

export const KafkaSecurity = Variables.transform((set, context): KafkaSecurity => {
  const refuse: Refuse = (variable, message) =>
    void context.addIssue({ code: 'custom', path: [variable], message });
  return { tls: tlsOf(set, refuse), sasl: saslOf(set, refuse) };
});
