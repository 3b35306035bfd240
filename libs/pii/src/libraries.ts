import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

function lazy<Library>(load: () => unknown): () => Library {
  let library: Library | undefined;
  return () => (library ??= load() as Library);
}

// Loaded on first use, so that a process whose agents mask nothing starts without their tables.
export const phones = lazy<typeof import('libphonenumber-js/max')>(() =>
  require('libphonenumber-js/max'),
);
export const phoneCore = lazy<typeof import('libphonenumber-js/core')>(() =>
  require('libphonenumber-js/core'),
);
export const phoneTables = lazy<import('libphonenumber-js/core').MetadataJson>(() =>
  require('libphonenumber-js/max/metadata'),
);
export const phoneExamples = lazy<import('libphonenumber-js').Examples>(() =>
  require('libphonenumber-js/mobile/examples'),
);
export const ibans = lazy<typeof import('ibantools')>(() => require('ibantools'));
export const cards = lazy<typeof import('card-validator')>(() => require('card-validator'));
