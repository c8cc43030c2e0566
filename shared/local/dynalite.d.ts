declare module "dynalite" {
  import type { Server } from "node:http";

  export interface Options {
    path?: string;
    createTableMs?: number;
  }

  export default function dynalite(options?: Options): Server;
}

declare module "dynalite/db/index.js" {
  import type { Readable } from "node:stream";
  import type { ClassicLevel, ValueIteratorOptions } from "classic-level";
  import type { Options } from "dynalite";

  type Database = ClassicLevel & { createValueStream(range: ValueIteratorOptions<string, string>): Readable };

  const stores: { create(options: Options): { db: Database } };
  export default stores;
}
