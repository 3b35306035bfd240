import { closedObject } from '@belay/messages';
import { z } from 'zod';
import { ConfigFile, ProviderEntry } from './schema.ts';
import { VENDOR_NAMES } from './vendors.ts';

const VendorEntry = closedObject(ProviderEntry.shape).partial({ provider: true });

/** `belay.yaml` for an editor, which sees it before an entry named for a vendor gets its `provider`. */
export const WrittenConfig = {
  file: closedObject({
    ...ConfigFile.shape,
    providers: z
      .object(Object.fromEntries(VENDOR_NAMES.map((name) => [name, VendorEntry.nullish()])))
      .catchall(ProviderEntry)
      .nullish()
      .meta(ConfigFile.shape.providers.meta() ?? {}),
  }),
  parts: { VendorEntry, ProviderEntry },
};
