import { Scope } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { refuse } from '../checks.ts';
import type { Tool } from '../tool.ts';
import { toolsOn } from './tool-method.ts';

/** The marked methods of an application, each bound to its instance. */
export function markedTools(modules: ModulesContainer): Tool[] {
  const instances = new Set<object>();
  for (const { providers, controllers } of modules.values()) {
    for (const wrapper of [...providers.values(), ...controllers.values()]) {
      const { instance, metatype, name, scope } = wrapper;
      if (scope !== Scope.TRANSIENT && wrapper.isDependencyTreeStatic()) {
        if (instance && typeof instance === 'object') instances.add(instance);
      } else if (metatype?.prototype && toolsOn(metatype.prototype).length > 0) {
        const message =
          'A tool needs one instance. Give this provider, and those that it injects, the default scope.';
        refuse(String(name), message);
      }
    }
  }
  return [...instances].flatMap(toolsOn);
}
