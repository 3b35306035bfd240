import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { urlVariableOf } from '@belay/config';
import { MANIFESTS, SERVICES } from '@belay/messages';
import { root } from '../package/layout.mjs';

const NOTE = '# npm run generate writes this part from libs/messages/src/services.ts.';
const END = '# The generated part ends here.';

const read = (file) => readFileSync(join(root, file), 'utf8');
const services = Object.entries(MANIFESTS).map(([name, manifest]) => ({ name, ...manifest }));
const withSecrets = services.filter(({ secrets }) => secrets);

function topicsOf(service) {
  const code = globSync(`apps/${service}/src/**/*.ts`, { cwd: root }).map(read).join();
  return [...new Set([...code.matchAll(/@Consume\('([\w-]+)'/g)].map(([, name]) => name))].sort();
}

/** The rest of such a file is written by hand. */
function withPart(file, lines) {
  const [before, rest] = read(file).split(NOTE);
  if (!rest?.includes(END)) throw new Error(`${file} needs the lines "${NOTE}" and "${END}"`);
  return { [file]: before + [NOTE, ...lines, END].join('\n  ') + rest.split(END)[1] };
}

const ADDRESSES = SERVICES.filter((name) => name !== 'gateway').map(
  (name) => `    ${urlVariableOf(name)}: http://${name}:7420`,
);
const OF_GATEWAY = [
  "  ports: ['127.0.0.1:${BELAY_PORT:-7420}:7420']",
  '  environment:',
  '    <<: *environment',
  '    BELAY_ADMIN_KEY: ${BELAY_ADMIN_KEY:?Set it to a long random key, here or in the file .env}',
  ...ADDRESSES,
];

function composeService({ name, secrets, drains, writesFiles }) {
  const file = secrets?.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return [
    `${name}:`,
    '  <<: *service',
    `  command: [serve, ${name}]`,
    ...(file ? [`  env_file: [{ path: ${file}.env, required: false }]`] : []),
    ...(drains ? ['  # Open calls get 600 s to finish.', '  stop_grace_period: 630s'] : []),
    ...(writesFiles ? ['  tmpfs: [/tmp]'] : []),
    ...(name === 'gateway' ? OF_GATEWAY : []),
    '',
  ];
}

/** So that Helm refuses a misspelt name. */
function valuesSchema(file) {
  const schema = JSON.parse(read(file));
  const { secrets } = schema.properties;
  const { core, audit, mongoTls } = secrets.properties;
  const own = withSecrets.map((service) => [service.secrets, { type: 'string' }]);
  secrets.properties = { core, ...Object.fromEntries(own), audit, mongoTls };
  return { [file]: JSON.stringify(schema) };
}

/** What the chart and the compose file know of each service. */
export function deploymentFiles() {
  const entries = services.map(({ name, ...manifest }) => {
    const json = JSON.stringify({ topics: topicsOf(name), ...manifest });
    return `${name}: ${json.replaceAll('":', ': ').replaceAll('"', '')}`;
  });
  return {
    'deploy/chart/files/services.yaml': [NOTE.replace('this part', 'this'), ...entries].join('\n'),
    ...withPart(
      'deploy/chart/values.yaml',
      withSecrets.map(({ name, secrets }) => `${secrets}: '' # For ${name} alone.`),
    ),
    ...valuesSchema('deploy/chart/values.schema.json'),
    ...withPart('docker-compose.yml', services.flatMap(composeService)),
  };
}
