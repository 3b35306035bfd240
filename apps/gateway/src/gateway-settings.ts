import type { ServiceName } from '@belay/messages';

export abstract class GatewaySettings {
  abstract readonly adminKey: string | undefined;
  /** The services of this process, which answer for themselves. */
  abstract readonly localServices: readonly ServiceName[];
  abstract readonly serviceUrls: Partial<Record<ServiceName, string>>;
}
