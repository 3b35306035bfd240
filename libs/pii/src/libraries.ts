import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

function lazy<Library>(name: string): () => Library {
  let library: Library | undefined;
  return () => (library ??= require(name) as Library);
}

// Loaded on first use, so that a process whose agents mask nothing starts without their tables.
export const phones = lazy<typeof import('libphonenumber-js/max')>('libphonenumber-js/max');
export const phoneCore = lazy<typeof import('libphonenumber-js/core')>('libphonenumber-js/core');
export const phoneTables = lazy<import('libphonenumber-js/core').MetadataJson>(
  'libphonenumber-js/max/metadata',
);
export const phoneExamples = lazy<import('libphonenumber-js').Examples>(
  'libphonenumber-js/mobile/examples',
);
export const ibans = lazy<typeof import('ibantools')>('ibantools');
export const cards = lazy<typeof import('card-validator')>('card-validator');
