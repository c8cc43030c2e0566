import type { S3Client } from "@aws-sdk/client-s3";
import type { Gate } from "../gate/types.ts";
import type { AnalyticsConfig } from "../model/analytics.ts";
import { stagingDatabase } from "../results/table.ts";
import { s3Store } from "../storage/s3.ts";

/** Connects a deployed stage's gate to its results table and to Athena. Their code is loaded on first use. */
export function connectAnalytics({
  s3,
  config,
}: {
  s3: S3Client;
  config?: string;
}): Pick<Gate, "onRun" | "eraseResults" | "remote"> {
  if (config === undefined) return {};
  const { stage, resultsBucket, scratchBucket, workgroup }: AnalyticsConfig = JSON.parse(config);
  const results: Pick<Gate, "onRun" | "eraseResults"> = {
    async onRun(run, call) {
      const { writeResults } = await import("../results/write.ts");
      await writeResults(s3Store(s3, resultsBucket), run, stage, Date.now(), call?.isNew);
    },
    async eraseResults(date, erasures) {
      const { eraseResults } = await import("../results/erase.ts");
      await eraseResults(s3Store(s3, resultsBucket), date, erasures);
    },
  };
  if (workgroup === undefined || scratchBucket === undefined) return results;
  return {
    ...results,
    async remote(request) {
      const [{ athenaClient }, { measureOnAthena }] = await Promise.all([
        import("../sql/athena/api.ts"),
        import("../measure/athena/measure.ts"),
      ]);
      const athena = { client: athenaClient(), workgroup };
      return measureOnAthena(
        { athena, staging: s3Store(s3, scratchBucket), database: stagingDatabase(stage) },
        request,
      );
    },
  };
}
