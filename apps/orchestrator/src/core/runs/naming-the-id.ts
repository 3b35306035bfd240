import { BelayError } from '@belay/messages';

/** A write that failed may still land, and a request that left its id to Belay would then take effect twice. */
export const namingTheId =
  (id: string) =>
  (error: unknown): never => {
    if (!(error instanceof BelayError) || error.code !== 'unavailable') throw error;
    const advice = `Send it again with "id": "${id}", and it takes effect once.`;
    throw new BelayError(
      'unavailable',
      `The store did not answer, but may have taken this request. ${advice}`,
    );
  };
