import { json } from "node:stream/consumers";
import type { Definitions } from "../definitions.ts";
import { findSqlProblems } from "./sql-problems.ts";

// The child process of `checkSql`. It reads contracts and suites on standard input, and prints a line for each problem.

for (const problem of await findSqlProblems((await json(process.stdin)) as Definitions)) console.log(problem);
