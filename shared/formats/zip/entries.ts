/** What archives and workbooks both need in order to read a zip safely. */
import { pipeline, type Readable } from "node:stream";
import { constants, crc32, createInflateRaw } from "node:zlib";
import type { Entry, ZipFile } from "yauzl";
import { clamp } from "../../util/numbers.ts";

const MAX_CHUNK_BYTES = 1024 * 1024;

const END_RECORD = { signature: "PK\x05\x06", bytes: 22 };

/** The end record lies within this many bytes of the end, since a comment of up to 64 KiB may follow it. */
export const TAIL_BYTES = 128 * 1024;

/**
 * How many of a zip's last bytes follow its end. Web servers append line breaks to a download, which the zip library
 * would refuse.
 */
export function paddingOf(tail: Buffer): number {
  const end = tail.lastIndexOf(END_RECORD.signature, -END_RECORD.bytes, "latin1") + END_RECORD.bytes;
  return end < END_RECORD.bytes ? 0 : Math.max(0, tail.length - end - tail.readUInt16LE(end - 2));
}

/** The library inflates 16 KiB at a time, and handing each piece between threads then costs as much as inflating it. */
async function openEntry(zip: ZipFile, entry: Entry): Promise<Readable> {
  if (!entry.isCompressed() || entry.isEncrypted()) return zip.openReadStreamPromise(entry);
  const chunkSize = clamp(entry.uncompressedSize, constants.Z_DEFAULT_CHUNK, MAX_CHUNK_BYTES);
  const packed = await zip.openReadStreamPromise(entry, { decodeFileData: false });
  // An error reaches whoever reads the last stream.
  return pipeline(packed, createInflateRaw({ chunkSize }), () => undefined);
}

/**
 * Inflates an entry and verifies its checksum, which the library does not. It stops at the size that the entry
 * declares, and throws `mismatch` if the size or the checksum is wrong.
 */
export async function* inflate(zip: ZipFile, entry: Entry, mismatch: () => Error): AsyncGenerator<Buffer> {
  let [checksum, size] = [0, 0];
  for await (const chunk of await openEntry(zip, entry)) {
    size += chunk.length;
    if (size > entry.uncompressedSize) break;
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  if (checksum !== entry.crc32 || size !== entry.uncompressedSize) throw mismatch();
}
