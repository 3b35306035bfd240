import { KeyWriter } from '@belay/access';
import { Store } from '@belay/store';
import { Log } from '@belay/telemetry';
import { type DynamicModule, Module, type OnModuleInit } from '@nestjs/common';
import { Forwarding } from './forwarding/forwarding.ts';
import { GatewaySettings } from './gateway-settings.ts';
import { OpenApiController } from './openapi.controller.ts';
import { TenantsController } from './tenants.controller.ts';

@Module({
  controllers: [TenantsController, OpenApiController],
  providers: [
    Forwarding,
    { provide: KeyWriter, inject: [Store], useFactory: (store: Store) => new KeyWriter(store) },
  ],
})
export class GatewayModule implements OnModuleInit {
  constructor(
    private readonly settings: GatewaySettings,
    private readonly keys: KeyWriter,
    private readonly log: Log,
  ) {}

  static with(settings: GatewaySettings): DynamicModule {
    return { module: GatewayModule, providers: [{ provide: GatewaySettings, useValue: settings }] };
  }

  async onModuleInit(): Promise<void> {
    if (this.settings.adminKey) await this.keys.setAdminKey(this.settings.adminKey);
    else
      this.log.warn(
        {},
        'BELAY_ADMIN_KEY is not set, so only keys that were stored before will work',
      );
  }
}
