import { type Command, Option } from "commander";
import { ACTIONS } from "../../shared/model/actions.ts";
import { lazyCommands } from "../lazy/commands.ts";
import type { MessageForm } from "../output/notices.ts";
import {
  addContractOptions,
  addTargetOptions,
  isoTime,
  notBlank,
  portOption,
  repeatable,
  setAction,
  variablesOption,
  wholeNumber,
} from "./options.ts";

const MESSAGE_FORMS: MessageForm[] = ["email", "json", "slack", "teams", "pagerduty"];

export function addJudgingCommands(program: Command): void {
  setAction(
    addContractOptions(
      program.command("check <files...>").description("judge files or folders, on disk or at s3:// addresses"),
    )
      .option("--state <dir>", "judge against the history kept there, and add to it")
      .option("--dataset <name>", "instead of the name that the path gives", notBlank)
      .option("--at <time>", "when the file arrived; now by default", isoTime)
      .addOption(
        new Option("--fail-on <action>", "exit with 1 on this action or a stricter one, in observe mode too").choices(
          ACTIONS.slice(1),
        ),
      )
      .option("--json", "print a run per line")
      .option("--junit <file>", "write the results as JUnit XML")
      .option("--html <file>", "write a report of one file"),
    lazyCommands.check,
    "run",
  );
  setAction(
    addContractOptions(
      program.command("replay <dir>").description("judge a folder or s3:// prefix as one dataset, storing nothing"),
    )
      .addOption(
        new Option("--against <file>", "an old contract; print the files whose action differs").conflicts("html"),
      )
      .option("--json", "print a run per line")
      .option("--html <file>", "write a report"),
    lazyCommands.replay,
    "run",
  );
  setAction(
    addTargetOptions(addContractOptions(program.command("backfill")))
      .description("learn history from existing files, without alerts or copies")
      .argument("<source>", "a folder, or s3://bucket/prefix")
      .option("--dataset <name>", "instead of the names that the keys give", notBlank)
      .option("--json", "print a run per line"),
    lazyCommands.backfill,
    "run",
  );
  setAction(
    addTargetOptions(program.command("suite <file>").description("run a suite of SQL tests"))
      .addOption(variablesOption())
      .option("--group <name>", "only this dq_group; repeatable", repeatable)
      .option("--test <name>", "only this test; repeatable", repeatable)
      .option("--json", "print a result row per line"),
    lazyCommands.suite,
    "run",
  );
}

export function addContractCommands(program: Command): void {
  setAction(
    program
      .command("validate [dir]")
      .description("check the contracts and suites in a folder, with no data")
      .option("--stage <name>", "only this stage of cdk.json; by default, each of them")
      .addOption(variablesOption()),
    lazyCommands.validate,
    "run",
  );
  setAction(
    program
      .command("explain <key>")
      .description("say which dataset, date, contract and delivery a key gets, and why")
      .option("--dir <dir>", "holds contracts and cdk.json", ".")
      .option("--stage <name>", "use the settings that cdk.json gives this stage")
      .addOption(variablesOption())
      .option("--json", "print it as JSON"),
    lazyCommands.explain,
    "run",
  );
  setAction(
    addContractOptions(
      program.command("init <files...>").description("print a contract that fits these files or s3:// addresses"),
    )
      .option("--dataset <name>", "the dataset to name in it", notBlank)
      .option("--json", "print it as JSON"),
    lazyCommands.init,
    "run",
  );
  setAction(
    program
      .command("import <file>")
      .description("turn a Glue Data Quality ruleset (DQDL) or an ODCS v3 contract into Weir's")
      .option("--table <name>", "only this table of an ODCS schema; for a ruleset, the dataset's name")
      .addOption(new Option("--composite <method>", "how Glue was set to evaluate or").choices(["column", "row"]))
      .option("--out <dir>", "write a contract for each table there")
      .option("--json", "print the contracts, and what was left, as JSON"),
    lazyCommands.import,
    "run",
  );
}

export function addServingCommands(program: Command): void {
  setAction(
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
      .option("--ignore <glob>", "leave the keys that match alone; repeatable", repeatable)
      .option("--pass-through <glob>", "publish the keys that match unread; repeatable", repeatable)
      .addOption(new Option("--messages <form>", "show each message as it would be sent").choices(MESSAGE_FORMS))
      .option("--json", "print a run per line"),
    lazyCommands.dev,
    "run",
  );
  setAction(
    program
      .command("demo")
      .description("run it on a generated example")
      .option("--dir <dir>", "where to make the example", "weir-demo")
      .option("--days <count>", "how much history to make", wholeNumber(0, 365), 60)
      .addOption(portOption()),
    lazyCommands.demo,
    "run",
  );
  setAction(
    addTargetOptions(program.command("dashboard").description("serve the dashboard on loopback")).addOption(
      portOption(),
    ),
    lazyCommands.dashboard,
    "run",
  );
  setAction(
    program
      .command("doctor")
      .description("say what will not work in a stage, before or after deploying; only reads")
      .requiredOption("--stage <name>", "a stage in cdk.json, or a deployed one")
      .option("--json", "print a finding per line"),
    lazyCommands.doctor,
    "run",
  );
  setAction(
    program
      .command("smoke")
      .description("try a deployed stage's gate, channels and Athena, and report each step")
      .requiredOption("--stage <name>", "a deployed stage")
      .option("--json", "print the steps as JSON"),
    lazyCommands.smoke,
    "run",
  );
}
