import { Command, Option } from "commander";
import manifest from "../package.json" with { type: "json" };
import { addOperatingCommands } from "./operate/commands.ts";
import {
  isoTime,
  notBlank,
  portOption,
  repeatable,
  runs,
  variablesOption,
  wholeNumber,
  withContract,
  withTarget,
} from "./options.ts";
import { printableLines } from "./terminal.ts";

export function buildProgram(): Command {
  const program = new Command("weir")
    .description("A data-quality gate: every file is profiled, judged, and published or held.")
    .version(manifest.version)
    .addHelpText("after", "\nExit status: 0 not blocked, 1 blocked, 2 wrong call or contract.")
    .configureHelp({
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace("[options]", "").trim()}`,
    })
    .configureOutput({ outputError: (text, write) => write(printableLines(text)) })
    .exitOverride();
  addJudgingCommands(program.commandsGroup("Judge data:"));
  addContractCommands(program.commandsGroup("Write contracts:"));
  addServingCommands(program.commandsGroup("Run it:"));
  addOperatingCommands(program);
  return program;
}

function addJudgingCommands(program: Command): void {
  runs(
    withContract(program.command("check <file>").description("judge a file, or a folder of part files"))
      .option("--state <dir>", "judge against the history kept there, and add to it")
      .option("--dataset <name>", "instead of the name that the path gives", notBlank)
      .option("--at <time>", "when the file arrived; now by default", isoTime)
      .option("--json", "print the run as JSON")
      .option("--html <file>", "write a report"),
    async () => (await import("./check.ts")).run,
  );
  runs(
    withContract(program.command("replay <dir>").description("judge past files as one dataset, storing nothing"))
      .option("--json", "print a run per line")
      .option("--html <file>", "write a report"),
    async () => (await import("./replay.ts")).run,
  );
  runs(
    withTarget(withContract(program.command("backfill")))
      .description("learn history from existing files, without alerts or copies")
      .argument("<source>", "a folder, or s3://bucket/prefix")
      .option("--dataset <name>", "instead of the names that the keys give", notBlank)
      .option("--json", "print a run per line"),
    async () => (await import("./backfill.ts")).run,
  );
  runs(
    withTarget(program.command("suite <file>").description("run a suite of SQL tests"))
      .addOption(variablesOption())
      .option("--group <name>", "only this dq_group; repeatable", repeatable)
      .option("--test <name>", "only this test; repeatable", repeatable)
      .option("--json", "print a result row per line"),
    async () => (await import("./suite.ts")).run,
  );
}

function addContractCommands(program: Command): void {
  runs(
    withContract(program.command("init <files...>").description("print a contract that fits these files"))
      .option("--dataset <name>", "the dataset to name in it", notBlank)
      .option("--json", "print it as JSON"),
    async () => (await import("./init.ts")).run,
  );
  runs(
    program
      .command("import <file>")
      .description("turn an Open Data Contract Standard v3 contract into Weir's")
      .option("--table <name>", "only this table of its schema")
      .option("--out <dir>", "write a contract for each table there")
      .option("--json", "print the contracts, and what was left, as JSON"),
    async () => (await import("./import.ts")).run,
  );
}

function addServingCommands(program: Command): void {
  runs(
    program
      .command("dev")
      .description("run the whole system on local folders")
      .option("--dir <dir>", "holds landing, contracts, clean and quarantine", ".")
      .addOption(portOption())
      .addOption(variablesOption())
      .addOption(
        new Option("--unclaimed <policy>", "what becomes of a file that no contract claims")
          .choices(["monitor", "hold"])
          .default("monitor"),
      )
      .option("--json", "print a run per line"),
    async () => (await import("./dev.ts")).run,
  );
  runs(
    program
      .command("demo")
      .description("run it on a generated example")
      .option("--dir <dir>", "where to make the example", "weir-demo")
      .option("--days <count>", "how much history to make", wholeNumber(0, 365), 60)
      .addOption(portOption()),
    async () => (await import("./demo/run.ts")).run,
  );
  runs(
    withTarget(program.command("dashboard").description("serve the dashboard on loopback")).addOption(portOption()),
    async () => (await import("./dashboard.ts")).run,
  );
  runs(
    program
      .command("smoke")
      .description("land a good and a bad file in a deployed stage, and report each step")
      .requiredOption("--stage <name>", "a deployed stage")
      .option("--json", "print the steps as JSON"),
    async () => (await import("./smoke.ts")).run,
  );
}
