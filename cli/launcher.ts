#!/usr/bin/env node
/**
 * Runs the bundled command from V8's code cache, which saves a fifth of a small check. Node's own compile cache needs
 * Node 22, and leaves out the functions that are compiled on first call.
 */
import { transcode } from "node:buffer";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

/** Set by the build. It names the cache, because V8 itself checks only the length of the source. */
declare const BUNDLE_HASH: string;

const bundle = join(__dirname, "weir.js");
const cache = join(__dirname, `${BUNDLE_HASH}-${process.version}-${process.arch}.cache`);

/** Ignores errors: if the cache cannot be read or written, the command just starts more slowly. */
function ignoringErrors<Value>(step: () => Value): Value | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

// The AWS SDK warns that its future releases need Node 22, which does not affect the bundled release.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

const cachedData = ignoringErrors(() => readFileSync(cache));
// This takes half as long as V8's own decoding of UTF-8.
const source = transcode(readFileSync(bundle), "utf8", "utf16le").toString("utf16le");
const script = new Script(source, { filename: bundle, cachedData });
if (!cachedData && process.argv[2] === "check") {
  process.once("exit", () =>
    ignoringErrors(() => {
      writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
      renameSync(`${cache}.${process.pid}`, cache);
    }),
  );
}
script.runInThisContext()(require);
