import { Aspects, CfnResource, Stack } from "aws-cdk-lib";
import { Rule } from "aws-cdk-lib/aws-events";
import { Bucket, CfnBucket, type IBucket } from "aws-cdk-lib/aws-s3";
import type { IQueue } from "aws-cdk-lib/aws-sqs";
import type { Construct } from "constructs";
import { acknowledge } from "../nag.ts";
import type { WeirProps } from "../props.ts";
import { type BucketLocation, isSameBucket, requireSameEnvironment } from "./own-buckets.ts";
import { queueTarget } from "./queue-senders.ts";
import { createBucket, type Retention } from "./storage.ts";

const NOTIFICATIONS_TYPE = "Custom::S3BucketNotifications";
const EVENTS_ON = { eventBridgeConfiguration: { eventBridgeEnabled: true } };

function createLandingBucket(scope: Construct, retention: Retention): IBucket {
  const bucket = createBucket(scope, "Landing", retention, { versioned: true });
  (bucket.node.defaultChild as CfnBucket).notificationConfiguration = EVENTS_ON;
  return bucket;
}

/** Switches a user's bucket's events on, and leaves its other notifications as they are. */
function adoptLandingBucket(scope: Construct, id: string, bucket: IBucket): void {
  requireSameEnvironment(scope, id, bucket);
  // CDK's helper replaces the notifications of a bucket that the app defines, but adds to those of an imported one.
  const imported = Bucket.fromBucketName(scope, id, bucket.bucketName);
  imported.enableEventBridgeNotification();
  // S3 would otherwise test each of the bucket's other destinations again, and one stale queue would fail the deploy.
  for (const resource of imported.node.findAll().filter(CfnResource.isCfnResource)) {
    if (resource.cfnResourceType === NOTIFICATIONS_TYPE)
      resource.addPropertyOverride("SkipDestinationValidation", true);
  }

  // Whatever else in the app writes the bucket's notifications must not switch the events off again.
  Aspects.of(bucket).add({
    visit(node) {
      if (node === bucket && bucket.node.tryFindChild("Notifications")) bucket.enableEventBridgeNotification();
      if (CfnBucket.isCfnBucket(node) && node.notificationConfiguration) {
        node.addPropertyOverride("NotificationConfiguration.EventBridgeConfiguration.EventBridgeEnabled", true);
      }
    },
  });
  // S3 has no conditional write for notifications, so two of CDK's helpers in one stack must not run at once.
  Aspects.of(imported).add({
    visit(node) {
      const other = bucket.node.tryFindChild("Notifications");
      if (node === imported && other && Stack.of(other) === Stack.of(scope)) imported.node.addDependency(other);
    },
  });

  const helper = Stack.of(scope).node.children.find(({ node }) => node.id.startsWith("BucketNotificationsHandler"));
  if (helper) acknowledge(helper, { IAM4: "CDK's own notification helper writes its logs by the managed policy." });
}

/** Creates or adopts the buckets that the stage watches. */
export function watchedLocations(scope: Construct, props: WeirProps, retention: Retention): BucketLocation[] {
  const { landingBucket, prefix = "", watch = [{ prefix }] } = props;
  const adopted: IBucket[] = [];
  let created: IBucket | undefined;
  return watch.map(({ bucket = landingBucket, prefix }) => {
    if (!bucket) {
      created ??= createLandingBucket(scope, retention);
      return { bucket: created, prefix };
    }
    if (!adopted.some((other) => isSameBucket(other, bucket))) {
      adoptLandingBucket(scope, `LandingEvents${adopted.length || ""}`, bucket);
      adopted.push(bucket);
    }
    return { bucket, prefix };
  });
}

/** S3 does not document whether it form-encodes the key of an event, so a prefix is matched both ways. */
function spellingsOf(prefix: string): string[] {
  const encoded = prefix.split("/").map((name) => new URLSearchParams({ "": name }).toString().slice(1));
  return [...new Set([prefix, encoded.join("/")])];
}

/** The part of an event pattern that matches the objects of these locations. */
function objectsIn(watched: BucketLocation[]): Record<string, unknown> {
  const patterns = watched.map(({ bucket, prefix }) => ({
    bucket: { name: [bucket.bucketName] },
    ...(prefix && { object: { key: spellingsOf(prefix).map((spelling) => ({ prefix: spelling })) } }),
  }));
  return patterns.length > 1 ? { $or: patterns } : { ...patterns[0] };
}

/** Queues each new object that is watched. Weir's own copies and tags do not match, so they start no check. */
export function routeLandingEvents(scope: Construct, watched: BucketLocation[], queue: IQueue): Rule {
  return new Rule(scope, "Landed", {
    description: "Sends each object that lands to Weir",
    eventPattern: { source: ["aws.s3"], detailType: ["Object Created"], detail: objectsIn(watched) },
    targets: [queueTarget(queue)],
  });
}

/** Queues each object that a lifecycle rule removes, so that it is not taken for one that its producer deleted. */
export function routeExpiries(scope: Construct, watched: BucketLocation[], queue: IQueue): Rule {
  return new Rule(scope, "Expired", {
    description: "Tells Weir of each landed object that expires",
    eventPattern: {
      source: ["aws.s3"],
      detailType: ["Object Deleted"],
      detail: { reason: ["Lifecycle Expiration"], ...objectsIn(watched) },
    },
    targets: [queueTarget(queue)],
  });
}
