const SPECS = 'src/**/*.spec.ts';

/** An entry is a file that is started by its path, so that no import leads to it. */
const project = (...entry) => ({ entry, includeEntryExports: true });

/** Users' declarations may have to name a type that a public one refers to. */
const PUBLIC_TYPES = { ignoreExportsUsedInFile: { interface: true, type: true } };

// Each dependency that is ignored by name is a program or a file that is reached by its path.
export default {
  include: ['cycles'],
  ignoreIssues: {
    // The build holds these equal to the projects' own, which are judged where they stand.
    'package.json': ['dependencies'],
    // These install their packages outside the checkout.
    'tools/bench/contenders/*.mjs': ['unlisted'],
    'e2e/frameworks/*.mjs': ['unlisted'],
    // A pool of threads calls its export by name.
    'libs/runtime/src/simulation/sweeps.ts': ['exports'],
    'libs/work/src/worker-entry.ts': ['exports'],
  },
  workspaces: {
    '.': {
      entry: [
        'examples/{nest,patterns,provider,tutorial}/*.{ts,mjs}',
        'examples/{chat,night-shift,outside,support-desk}/main.ts',
        'examples/chat/page/app.tsx',
        'examples/support-desk/{shop-server.mjs,skills/*/scripts/*}',
        'tools/bench/{bench,model,trial,contenders/*,gateway/trial,chats/*,growth/growth,growth/replicas}.mjs',
        'tools/build/*.mjs',
        'tools/generate/generate.mjs',
        'tools/jest/{environment,sequencer}.mjs',
        'tools/launcher/example.mjs',
        'tools/package/{character-maps,load-runtime}.mjs',
        'tools/scale/{lists,scale,search}.mjs',
        'tools/simulate/{counts,simulate}.mjs',
      ],
      ignoreDependencies: ['jest', 'jest-environment-node', 'nx', 'pdfjs-dist'],
    },
    '{apps,libs}/*': project(SPECS),
    'apps/cli': project(SPECS, 'assets/project/*.mjs'),
    'apps/console': project('src/main.tsx'),
    'apps/gateway': { ...project('assets/start.js'), ignoreDependencies: ['@fastify/swagger-ui'] },
    'apps/tool-runner': project(SPECS, 'src/code/child/{supervisor,worker}.ts'),
    'libs/files': project(SPECS),
    'libs/work': project(SPECS, 'src/worker-entry.ts'),
    'libs/messages': { ...project(SPECS), ...PUBLIC_TYPES },
    'libs/runtime': project(SPECS, 'src/simulation/sweeps.ts'),
    'libs/telemetry': project(SPECS, 'src/sdk-entry.ts'),
    'libs/sdk': { entry: [SPECS, 'types/*.ts'], ...PUBLIC_TYPES },
    'examples/refund-agent': project(SPECS, 'src/{start,worker}.ts'),
    'tools/chaos': {
      ...project(SPECS, 'src/{main,business/worker,noise/main}.ts'),
      ignoreBinaries: ['prlimit'],
    },
    e2e: {
      entry: ['*.spec.ts', 'fixtures/make.mjs', 'frameworks/*.mjs', 'package/*', 'support/*.mjs'],
      ignoreDependencies: [
        '@arethetypeswrong/cli',
        '@modelcontextprotocol/server-everything',
        'publint',
        'vitest',
      ],
    },
  },
};
