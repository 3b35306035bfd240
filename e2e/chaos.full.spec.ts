import { launch, ROOT } from './support/processes.ts';

const chaos = (...args) => launch([`${ROOT}tools/chaos/dist/main.js`, ...args]);

async function reportOf(...args) {
  const program = chaos(...args, '--json');
  const code = await program.exited;
  // The output names the breaches, and where the logs are.
  expect(code === 0 ? '' : program.output).toBe('');
  return JSON.parse(/^\{.*/m.exec(program.output)[0]);
}

// Each ends with 0 only if the judge finds every promise kept. docs/reference/reliability.md has the long forms.
describe('npm run chaos', () => {
  it.concurrent(
    'finds the promises kept while a replica, a worker, the broker and mongod are killed',
    async () => {
      const { faults, figures } = await reportOf(
        '--compact',
        '--runs=200',
        '--rate=10',
        '--seed=182657',
      );
      const killed = faults.flatMap(({ what, target }) => (what === 'SIGKILL' ? target : []));
      expect(new Set(killed.map((name) => name.split('-')[0]))).toEqual(
        new Set(['belay', 'worker', 'kafka', 'mongod']),
      );
      expect(figures).toMatchObject({ Runs: 200, 'Cents on the books': figures['Cap in cents'] });
      expect(figures['Approvals decided']).toBeGreaterThan(0);
    },
    600_000,
  );

  it.concurrent(
    'loses nothing to a full disk and SIGKILL, and refuses a second embedded runtime',
    async () => {
      const { faults, verdict } = await reportOf('full-disk', '--runs=150', '--rate=15');
      expect(faults[0].what).toBe('Full disk and SIGKILL');
      expect(verdict).toMatchObject({
        'The full disk made Belay refuse requests': [],
        'A second runtime is refused': [],
      });
    },
    600_000,
  );

  it('refuses to fill a folder that is on no small disk', async () => {
    const program = chaos('full-disk', '--disk', `${ROOT}no-such-folder`);
    expect([await program.exited, program.output]).toEqual([
      1,
      expect.stringMatching(/1 GB at most/),
    ]);
  });
});
