// The tests share one cluster, and each goes on from where the last has left it.
export default {
  testMatch: '*.test.js',
  outputDir: '../../bin/browser',
  reporter: 'list',
  workers: 1,
  maxFailures: 1,
  timeout: 10 * 60_000,
  expect: { timeout: 30_000 },
};
