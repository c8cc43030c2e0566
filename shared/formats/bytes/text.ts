import { isAscii, isUtf8 as isValidUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { UnreadableFile } from "../types.ts";

const CHUNK_BYTES = 256 * 1024;
const BYTE_CHUNK_BYTES = 1024 * 1024;
const BOM = Buffer.from("\ufeff");
/** A crash or a failed transfer leaves zeros where data was. A few NULs may be a value. */
export const NUL_RUN = "\0".repeat(16);

export function countLineBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

export function isUtf8(encoding: string | undefined): boolean {
  return encoding === undefined || new TextDecoder(encoding).encoding === "utf-8";
}

function wrongEncoding(line: number, encoding: string): UnreadableFile {
  return new UnreadableFile(
    `Line ${line} is not valid ${encoding}; set format.encoding to the file's encoding, such as windows-1252`,
  );
}

/** Recognises UTF-16 by its BOM, or by the zero bytes of its first two characters. */
function utf16Variant(head: Buffer): "utf-16le" | "utf-16be" | undefined {
  const start = head.toString("latin1", 0, 4);
  if (/^(\xff\xfe|[^\0]\0[^\0]\0)/.test(start)) return "utf-16le";
  return /^(\xfe\xff|\0[^\0]\0[^\0])/.test(start) ? "utf-16be" : undefined;
}

/** Whether the bytes are valid UTF-8 and not just ASCII. They may stop in the middle of a character. */
function isMultibyteUtf8(head: Buffer): boolean {
  return !isAscii(head) && !/^[\0-~]*$|\ufffd/.test(new TextDecoder().decode(head, { stream: true }));
}

/** Decodes a file's first bytes. Refuses a wrong `encoding` that would garble the text without raising an error. */
export function decodeHead(head: Buffer, encoding = "UTF-8"): string {
  const decoder = new TextDecoder(encoding);
  const utf16 = utf16Variant(head);
  if (utf16 && utf16 !== decoder.encoding) {
    throw new UnreadableFile(`The file is UTF-16, not ${encoding}; set format.encoding to ${utf16}`);
  }
  if (!utf16 && decoder.encoding !== "utf-8" && isMultibyteUtf8(head)) {
    throw new UnreadableFile(`The file is UTF-8, not ${encoding}; remove format.encoding`);
  }
  return decoder.decode(head, { stream: true });
}

/** @throws UnreadableFile unless a file's first bytes, which may stop inside a character, are in the encoding. */
export function checkEncoding(head: Buffer, encoding = "UTF-8"): void {
  try {
    new TextDecoder(encoding, { fatal: true }).decode(head, { stream: true });
  } catch {
    const [before = ""] = new TextDecoder(encoding).decode(head).split("\ufffd", 1);
    throw wrongEncoding(1 + countLineBreaks(before), encoding);
  }
}

/** Yields a file's text in chunks, without any BOM. @throws UnreadableFile for invalid bytes or a run of NULs. */
export async function* textChunks(path: string, encoding = "UTF-8"): AsyncGenerator<{ text: string; last: boolean }> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  let tail = "";
  try {
    for await (const bytes of createReadStream(path, { highWaterMark: CHUNK_BYTES })) {
      const text = decoder.decode(bytes, { stream: true });
      if (text.includes("\0") && (tail + text).includes(NUL_RUN)) throw await lostPart(path, encoding);
      tail = text.slice(-NUL_RUN.length);
      yield { text, last: false };
    }
    yield { text: decoder.decode(), last: true };
  } catch (error) {
    throw error instanceof TypeError ? await invalidBytes(path, encoding) : error;
  }
}

/**
 * Like `textChunks`, but in UTF-8, which a file that is already in it gives without being decoded.
 * A chunk is valid only until the next is asked for.
 */
export async function* utf8Chunks(path: string, encoding = "UTF-8"): AsyncGenerator<Buffer> {
  if (!isUtf8(encoding)) {
    for await (const { text } of textChunks(path, encoding)) yield Buffer.from(text);
    return;
  }
  const file = await open(path);
  // One is being filled while the other is in use.
  const buffers = [Buffer.allocUnsafe(BYTE_CHUNK_BYTES), Buffer.allocUnsafe(BYTE_CHUNK_BYTES)] as [Buffer, Buffer];
  function readFrom(position: number): Promise<Buffer> {
    buffers.reverse();
    const reading = file.read(buffers[0], 0, BYTE_CHUNK_BYTES, position);
    const filled = reading.then(({ buffer, bytesRead }) => buffer.subarray(0, bytesRead));
    // Nothing awaits the last read if the caller stops early.
    filled.catch(() => undefined);
    return filled;
  }
  try {
    for (let position = 0, next: Promise<Buffer> | undefined = readFrom(0); next; ) {
      const read: Buffer = await next;
      if (read.includes(0) && read.includes(NUL_RUN)) throw await lostPart(path, encoding);
      const isLast: boolean = read.length < BYTE_CHUNK_BYTES;
      // The end is read again with the next chunk, so that neither a character nor a run of NULs is split.
      let end = isLast ? read.length : read.length - NUL_RUN.length;
      for (const earliest = end - 3; end > earliest && (read[end] ?? 0) >> 6 === 0b10; ) end--;
      const chunk = read.subarray(position === 0 && BOM.equals(read.subarray(0, 3)) ? BOM.length : 0, end);
      position += end;
      next = isLast ? undefined : readFrom(position);
      if (!isValidUtf8(chunk)) throw await invalidBytes(path, encoding);
      yield chunk;
    }
  } finally {
    await file.close();
  }
}

async function lostPart(path: string, encoding: string): Promise<UnreadableFile> {
  const line = await firstLineWith(NUL_RUN, path, encoding);
  return new UnreadableFile(`Line ${line} has a run of NUL bytes, where part of the file has been lost`);
}

const invalidBytes = async (path: string, encoding: string): Promise<UnreadableFile> =>
  wrongEncoding(await firstLineWith("\ufffd", path, encoding), encoding);

async function firstLineWith(mark: string, path: string, encoding: string): Promise<number> {
  const decoder = new TextDecoder(encoding);
  let line = 1;
  let tail = "";
  for await (const bytes of createReadStream(path)) {
    const [before = "", after] = (tail + decoder.decode(bytes, { stream: true })).split(mark, 2);
    line += countLineBreaks(before.slice(tail.length));
    if (after !== undefined) break;
    tail = before.slice(-mark.length);
  }
  return line;
}
