import { z } from 'zod';

const HINT = 'Set it to an address such as mongodb://127.0.0.1:27017/belay.';
const HOST = String.raw`(\[[^\]]+\]|[^@/?:,]+)(:\d+)?`;
/** The driver can take a piece of an unescaped password for a host, and print it in an error. */
const SHAPE = new RegExp(String.raw`^[^/]+//([^@/?]*@)?${HOST}(,${HOST})*(/[^@?]*)?(\?|$)`);

/** The driver would ignore the files, and connect in the clear. */
function hasFilesWithoutTls(url: string): boolean {
  const hasTls = url.startsWith('mongodb+srv:') || /[?&](tls|ssl)=true(&|$)/i.test(url);
  return !hasTls && /[?&]tls(CA|CertificateKey)File=/i.test(url);
}

export const MongoUrl = z
  .string(HINT)
  .regex(/^mongodb(\+srv)?:\/\//, { error: HINT, abort: true })
  .regex(SHAPE, `${HINT} Percent-encode @ : / ? # and % in a user name or password.`)
  .refine((url) => !hasFilesWithoutTls(url), 'It names TLS files. Add tls=true, or remove them.');
