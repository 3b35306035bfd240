export {
  BelayModule,
  type BelayModuleAsyncOptions,
  type BelayModuleOptions,
} from './belay.module.ts';
export { ToolMethod, type ToolMethodOptions, toolsOf } from './tool-method.ts';
