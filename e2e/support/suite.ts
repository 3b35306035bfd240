/** Under `npm run test:full`, a file also runs the cases that cannot differ on its runtime. */
export const inFullSuite = (...cases) => (process.env.BELAY_TEST_SUITE === 'full' ? cases : []);
