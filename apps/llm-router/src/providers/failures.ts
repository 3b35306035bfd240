import { messageOf } from '@belay/messages';
import { z } from 'zod';
import { ProviderFailure } from './provider.ts';

const MAX_DETAIL = 500;
const WORTH_ANOTHER_MODEL = new Set([402, 408, 409, 429]);
/** Anthropic says this with a 400. */
const OUT_OF_CREDIT = /credit balance|spend limit|usage limits/i;
/** The codes of faults that come before a request is written. */
const NEVER_SENT =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT/;

interface SdkError {
  status?: unknown;
  code?: unknown;
  cause?: SdkError;
}

function connectFault(error: SdkError | undefined): string | undefined {
  if (!error) return undefined;
  return typeof error.code === 'string' && NEVER_SENT.test(error.code)
    ? error.code
    : connectFault(error.cause);
}

/** Sorts an error of either vendor's SDK. Its text is stored, so the key is taken out. */
export function classify(error: unknown, apiKey: string | undefined): ProviderFailure {
  if (error instanceof z.core.$ZodError)
    return new ProviderFailure('lost', 'The reply was not a completion.');
  const { status } = error as SdkError;
  // A provider's complaint about a key quotes a part of it, which no replacement would find.
  if (status === 401 || status === 403) {
    return new ProviderFailure(
      'rejected',
      `${status}: the provider refused the key. Check apiKeyEnv.`,
    );
  }
  const text = (apiKey ? messageOf(error).replaceAll(apiKey, '[key]') : messageOf(error)).slice(
    0,
    MAX_DETAIL,
  );
  if (error instanceof ProviderFailure) return new ProviderFailure(error.kind, text);
  if (typeof status === 'number') {
    const movesOn = status >= 500 || WORTH_ANOTHER_MODEL.has(status) || OUT_OF_CREDIT.test(text);
    return new ProviderFailure(movesOn ? 'unavailable' : 'rejected', text);
  }
  const fault = connectFault(error as SdkError);
  return fault
    ? new ProviderFailure('unavailable', `No connection (${fault}).`)
    : new ProviderFailure('lost', text);
}
