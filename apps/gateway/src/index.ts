export { GatewayModule } from './gateway.module.ts';
export { SettingsWriter } from './settings/settings-writer.ts';
