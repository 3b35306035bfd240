import { Log } from '@belay/telemetry';
import { type DynamicModule, Module, type OnModuleInit } from '@nestjs/common';
import { AccessController } from './access/access.controller.ts';
import { Keys } from './access/keys.ts';
import { SignInController } from './access/sign-in.controller.ts';
import { Tenants } from './access/tenants.ts';
import { UserTokens } from './access/user-tokens.ts';
import { ConsoleController } from './console.controller.ts';
import { DeadLettersController } from './dead-letters.controller.ts';
import { ParkedController } from './parked.controller.ts';
import { DocsController } from './docs.controller.ts';
import { Forwarding } from './forwarding/forwarding.ts';
import { GatewaySettings } from './gateway-settings.ts';
import { OpenApiController } from './openapi.controller.ts';
import { SettingsWriter } from './settings/settings-writer.ts';
import { SettingsController } from './settings/settings.controller.ts';

@Module({
  controllers: [
    AccessController,
    SettingsController,
    DeadLettersController,
    ParkedController,
    OpenApiController,
    DocsController,
    ConsoleController,
    SignInController,
  ],
  providers: [Forwarding, Keys, Tenants, UserTokens, SettingsWriter],
})
export class GatewayModule implements OnModuleInit {
  constructor(
    private readonly settings: GatewaySettings,
    private readonly keys: Keys,
    private readonly log: Log,
  ) {}

  static with(settings: GatewaySettings): DynamicModule {
    return { module: GatewayModule, providers: [{ provide: GatewaySettings, useValue: settings }] };
  }

  async onModuleInit(): Promise<void> {
    if (this.settings.adminKey) await this.keys.setOperatorKey(this.settings.adminKey);
    else
      this.log.warn(
        {},
        'BELAY_ADMIN_KEY is not set, so only keys that were stored before will work',
      );
  }
}
