import { admit, afterFailure, type Breaker, CLOSED } from '../breaker/breaker.ts';
import type { Provider } from '../providers/provider.ts';

/** The models of `belay.yaml`, each with this process's breaker for it. */
export class Models {
  private readonly breakers = new Map<string, Breaker>();

  constructor(private readonly providers: ReadonlyMap<string, Provider>) {}

  providerOf(model: string): Provider | undefined {
    return this.providers.get(model);
  }

  admits(model: string, now: number): boolean {
    const breaker = admit(this.breakers.get(model) ?? CLOSED, now);
    if (breaker) this.breakers.set(model, breaker);
    return breaker !== undefined;
  }

  succeeded(model: string): void {
    this.breakers.delete(model);
  }

  failed(model: string, now: number): void {
    this.breakers.set(model, afterFailure(this.breakers.get(model) ?? CLOSED, now));
  }
}
