import { mkdirSync } from 'node:fs';
import { ConfigError, dataFileOf } from '@belay/config';
import { messageOf } from '@belay/messages';
import { type MongoStore, openMongo, SqliteFile } from '@belay/store';

// Opens either store, and says what to fix when that fails.

export function connectMongo(url: string): Promise<MongoStore> {
  return openMongo(url).catch((error: unknown) => {
    throw mongoRefusal(messageOf(error));
  });
}

function mongoRefusal(reason: string): ConfigError {
  const hints: [RegExp, string][] = [
    [/altnames/, "Its host must be a name that the server's certificate holds."],
    [
      /alert|closed$|ECONNRESET|EPIPE/,
      'The server may want tls=true, or a client certificate that it trusts in tlsCertificateKeyFile.',
    ],
    [/certificate/, "Its tlsCAFile must hold the CA that signed the server's certificate."],
    [/DECODER|PEM/, 'Its tlsCertificateKeyFile must hold a certificate and its key, as PEM.'],
  ];
  const hint = hints.find(([pattern]) => pattern.test(reason))?.[1] ?? '';
  return new ConfigError(
    `MongoDB cannot be reached (${reason}). Check BELAY_MONGO_URL. ${hint}`.trim(),
  );
}

export function openDataFile(folder: string): SqliteFile {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return new SqliteFile(dataFileOf(folder));
  } catch (error) {
    throw new ConfigError(`The data folder cannot be used. ${messageOf(error)}`, { cause: error });
  }
}
