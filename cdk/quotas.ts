// The defaults fit a new AWS account, whose Lambda quotas can be as low as 512 MB a function and 10 functions at once.

export const DEFAULT_MEMORY_MB = 512;

/** With two for dead letters, two for suites, the timer and one call to the API, this makes ten. */
export const DEFAULT_CONCURRENCY = 4;

/** The lowest limit that an SQS event source accepts. */
export const MIN_CONCURRENCY = 2;

/** More tests at once could overload a warehouse. */
const MAX_CONCURRENT_TESTS = 5;

/** How many of the suites' tests run at once, in a stage that checks this many files at once. */
export const concurrentTests = (maxConcurrency: number): number =>
  Math.min(Math.max(Math.floor(maxConcurrency / 2), MIN_CONCURRENCY), MAX_CONCURRENT_TESTS);
