import { rm } from "node:fs/promises";
import type { Session } from "../../sql/duckdb/session.ts";
import { scratchPath } from "../bytes/source.ts";
import { lostRowsError } from "../rows/row-file.ts";
import { Batch, batchScan } from "./batch.ts";

/** How to make the table's columns: a select list over the first `width` columns of a batch, as `scan`. */
export interface Selection {
  select: string;
  width: number;
}

/**
 * Makes a table of batches, each loaded while the next is being filled. Later rows can change how the earlier ones
 * should have been selected, as a new field does. The batches are therefore kept, and in that case loaded again.
 */
export class BatchLoader {
  readonly batch: Batch = new Batch();
  private readonly files: { path: string; rows: number; select: string }[] = [];
  /** How many of `files` are in the table, or will be once `loading` is done. */
  private loaded = 0;
  private writing: Promise<void> = Promise.resolve();
  private loading: Promise<void> = Promise.resolve();
  private tookThreads = false;

  constructor(
    private readonly session: Session,
    private readonly table: string,
  ) {}

  /** Empties the batch, and starts to load its rows. */
  async flush(selection: Selection): Promise<void> {
    await this.write(selection);
    if (!selection.select || this.isOutdated(selection)) return;
    const [from, to] = [this.loaded, this.files.length];
    this.loaded = to;
    this.loading = Promise.all([this.writing, this.loading]).then(async () => {
      if (from === 0) await this.useOneThread();
      await this.load(from, to, selection);
    });
    // A failure is reported by `finish`.
    this.loading.catch(() => undefined);
  }

  /** Completes the table, with the rows that are still in the batch. */
  async finish(selection: Selection): Promise<void> {
    await this.write(selection);
    await Promise.all([this.writing, this.loading]);
    if (this.isOutdated(selection)) {
      await this.restoreThreads();
      await this.drop();
    }
    await this.load(this.loaded, this.files.length, selection);
  }

  /** Drops what has been loaded, so that the table can be made again. */
  async drop(): Promise<void> {
    await this.loading;
    await this.session.query(`DROP TABLE IF EXISTS ${this.table}`);
    this.loaded = 0;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.writing, this.loading]);
    await Promise.all(this.files.map(({ path }) => rm(path, { force: true })));
    await this.restoreThreads();
  }

  /** Starts to write the batch, once the last one is written. */
  private async write({ select, width }: Selection): Promise<void> {
    await this.writing;
    const file = { path: scratchPath(this.session), rows: this.batch.rows, select };
    if (file.rows === 0) return;
    this.files.push(file);
    this.writing = this.batch.flush(file.path, width);
    this.writing.catch(() => undefined);
  }

  private isOutdated({ select }: Selection): boolean {
    return this.files.some((file) => file.select !== select);
  }

  private async load(from: number, to: number, { select }: Selection): Promise<void> {
    const files = this.files.slice(from, to);
    if (files.length === 0) return;
    const into = from === 0 ? `CREATE TABLE ${this.table} AS` : `INSERT INTO ${this.table}`;
    const scan = batchScan(files.map(({ path }) => path));
    const [added] = await this.session.query(`${into} SELECT ${select} FROM ${scan}`);
    if (Number(added?.Count) !== files.reduce((sum, { rows }) => sum + rows, 0)) throw lostRowsError();
  }

  /** A batch is work for one thread. Given more, DuckDB keeps a second spinning, which takes the parser's core. */
  private async useOneThread(): Promise<void> {
    const [setting] = await this.session.query("SELECT current_setting('threads') AS threads");
    this.tookThreads = Number(setting?.threads) > 1;
    if (this.tookThreads) await this.session.query("SET threads = 1");
  }

  private async restoreThreads(): Promise<void> {
    if (!this.tookThreads) return;
    this.tookThreads = false;
    await this.session.query("RESET threads");
  }
}
