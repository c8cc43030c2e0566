/** Modules that are slow to load and that only some options need. A command loads each one on first use. */
export const lazy = {
  awsGate: () => import("../../functions/wiring.ts"),
  buckets: () => import("../input/buckets.ts"),
  checkFile: () => import("../../shared/offline/check-file.ts"),
  contracts: () => import("../../shared/contract/load.ts"),
  junit: () => import("../output/junit.ts"),
  localApi: () => import("../targets/local-api.ts"),
  localState: () => import("../../shared/local/open.ts"),
  report: () => import("../../shared/report/render.ts"),
  reportWithHistory: () => import("../../shared/report/history.ts"),
  stage: () => import("../targets/stage.ts"),
  stageSettings: () => import("../../cdk/stages.ts"),
};
