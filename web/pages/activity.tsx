import type { VNode } from "preact";
import { allItems } from "../../shared/api/client.ts";
import type { Review } from "../../shared/model/records.ts";
import { describeOutcome, tookEffect } from "../../shared/verdict/review-wording.ts";
import { api, useListed } from "../lib/api.ts";
import { describePeriod, formatTime, type Period } from "../lib/format.ts";
import { links } from "../lib/route.ts";
import { ExportCsv } from "../parts/controls.tsx";
import { Card, Empty, Heading } from "../parts/layout.tsx";
import { Listing, sizeOf } from "../parts/loading.tsx";
import { type Column, Table } from "../parts/table.tsx";

const EXPORTED = [
  "at",
  "type",
  "dataset",
  "subject",
  "by",
  "reason",
  "as_normal",
  "finding",
  "file",
  "outcome",
  "refusal",
] as const;

function describe(review: Review): [text: string, href: string] {
  const { type, subject, dataset, as_normal, finding, outcome } = review;
  const file = review.file ?? review.detail?.file ?? "a file";
  const about = review.file ? ` about ${review.file}` : "";
  const period = typeof review.detail?.from === "string" ? ` ${describePeriod(review.detail as Period)}` : "";
  const [run, alert, settings] = [links.run(subject), links.alert(subject), links.dataset(dataset, { tab: "rules" })];
  if (outcome && !tookEffect(review)) return [`Asked to ${type} ${file}: ${describeOutcome(outcome)}`, run];
  const descriptions: Record<Review["type"], [string, string]> = {
    release: [as_normal ? `Accepted ${file} as the new normal` : `Released ${file}`, run],
    reject: [`Rejected ${file}`, run],
    recheck: [`Checked ${file} again${outcome ? `: ${describeOutcome(outcome)}` : ""}`, run],
    pass_finding: [`Passed ${finding} in ${file}`, run],
    purge: [`Purged ${file}`, run],
    acknowledge: [`Acknowledged an alert${about}`, alert],
    resolve: [`Resolved an alert${about}`, alert],
    suppress: [`Suppressed ${subject}${period}`, settings],
    activate: [`Activated ${subject}${period}`, settings],
    save_rule: [`Saved rule ${subject}`, settings],
    delete_rule: [`Deleted rule ${subject}`, settings],
  };
  return descriptions[type];
}

function Decision({ review }: { review: Review }): VNode {
  const [text, href] = describe(review);
  return (
    <>
      <a class="opens" href={href}>
        {text}
      </a>
      {review.refusal && <div class="state warn wraps">{review.refusal}</div>}
      <div class="muted">{review.reason}</div>
      <div class="detail narrow">
        {review.by}, {formatTime(review.at)}
      </div>
    </>
  );
}

const COLUMNS: Column<Review>[] = [
  { label: "What and why", style: "main", cell: (review) => <Decision review={review} /> },
  { label: "Dataset", style: "text wide", cell: ({ dataset }) => <a href={links.dataset(dataset)}>{dataset}</a> },
  { label: "Who", style: "text person wide", cell: ({ by }) => by },
  { label: "When", style: "muted wide", cell: ({ at }) => formatTime(at) },
];

export const ReviewTable = ({ reviews, oneDataset }: { reviews: Review[]; oneDataset: boolean }): VNode => (
  <Table
    columns={COLUMNS.filter(({ label }) => !oneDataset || label !== "Dataset")}
    rows={reviews}
    keyOf={({ id }) => id}
    first={reviews.length}
    empty={
      <Empty title="No decisions yet">Releases, rejections, suppressions and rule changes are recorded here.</Empty>
    }
  />
);

export function AuditTrail({ dataset }: { dataset?: string }): VNode {
  const reviews = useListed((cursor) => api.reviews({ dataset, cursor }), [dataset]);
  return (
    <Card
      title="Audit trail"
      count={sizeOf(reviews)}
      tools={
        <ExportCsv
          name="reviews"
          fields={EXPORTED}
          rows={(onProgress) => allItems((cursor) => api.reviews({ dataset, cursor, limit: 500 }), onProgress)}
        />
      }
    >
      <Listing listed={reviews}>
        {(items) => <ReviewTable reviews={items} oneDataset={dataset !== undefined} />}
      </Listing>
    </Card>
  );
}

export const ActivityPage = (): VNode => (
  <>
    <Heading title="Activity" />
    <AuditTrail />
  </>
);
