declare module "dynalite" {
  import type { Server } from "node:http";

  export interface Options {
    path?: string;
    createTableMs?: number;
  }

  export default function dynalite(options?: Options): Server;
}

declare module "dynalite/db/index.js" {
  import type { ClassicLevel } from "classic-level";
  import type { Options } from "dynalite";

  const stores: { create(options: Options): { db: ClassicLevel } };
  export default stores;
}
