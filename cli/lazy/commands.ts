/** Each command's code, loaded only when that command is called, so that `weir check` starts quickly. */
export const lazyCommands = {
  backfill: () => import("../commands/backfill.ts"),
  check: () => import("../commands/check.ts"),
  dashboard: () => import("../commands/dashboard.ts"),
  demo: () => import("../commands/demo/demo.ts"),
  dev: () => import("../commands/dev.ts"),
  explain: () => import("../commands/explain.ts"),
  doctor: () => import("../commands/doctor/doctor.ts"),
  import: () => import("../commands/import.ts"),
  init: () => import("../commands/init.ts"),
  read: () => import("../commands/read.ts"),
  replay: () => import("../commands/replay.ts"),
  review: () => import("../commands/review.ts"),
  rules: () => import("../commands/rules.ts"),
  smoke: () => import("../commands/smoke.ts"),
  suite: () => import("../commands/suite.ts"),
  validate: () => import("../commands/validate.ts"),
};
