import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { z } from 'zod';

// Each takes a path and gives the file's text. No message repeats the path, since a secret that
// was pasted in its place would reach the log.

const TextFile = z.string().transform((path, context) => {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    context.addIssue(`The file cannot be read (${code}). Give the path of a readable file.`);
    return z.NEVER;
  }
});

function succeeds(attempt: () => unknown): boolean {
  try {
    attempt();
    return true;
  } catch {
    return false;
  }
}

/** Node skips what it cannot read in a list of CAs, without a word. */
function holdsCertificates(text: string): boolean {
  const blocks = text.match(/-----BEGIN CERTIFICATE-----[^-]*(-----END CERTIFICATE-----)?/g);
  return blocks?.every((block) => succeeds(() => new X509Certificate(block))) ?? false;
}

export const CertificateFile = TextFile.refine(holdsCertificates, {
  error: 'Give a PEM file of whole certificates, each from -----BEGIN CERTIFICATE----- to its end.',
  abort: true,
});

export const PrivateKeyFile = TextFile.refine((text) => succeeds(() => createPrivateKey(text)), {
  error: 'Give a PEM file with a private key that has no passphrase.',
  abort: true,
});

export const PasswordFile = TextFile.transform((text) => text.replace(/[\r\n]+$/, '')).pipe(
  z.string().regex(/^.+$/, 'The file must hold the password alone, on one line.'),
);
