import { CommanderError } from "commander";
import { EXIT } from "./errors.ts";
import { clearProgress, note } from "./output/terminal.ts";
import { buildProgram } from "./program.ts";

// A reader such as `head` may close the pipe early. That must not stop the work or change the exit status.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") fail(error);
});

// Node's own status for a crash is 1, which here would mean "blocked".
process.on("uncaughtException", (error) => {
  fail(error);
  process.exit();
});

function fail(error: unknown): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.wrongCall;
    return;
  }
  const { message, stack } = error instanceof Error ? error : new Error(String(error));
  note(process.env.WEIR_DEBUG ? `${stack}` : `error: ${message}`);
  process.exitCode = EXIT.wrongCall;
}

// The process is left to end by itself, because `process.exit` would cut off output to a slow pipe.
buildProgram().parseAsync().catch(fail).finally(clearProgress);
