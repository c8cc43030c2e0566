import { existsSync } from "node:fs";
import { buildProgram } from "../../cli/program.ts";
import manifest from "../../package.json" with { type: "json" };

/** Checks what can be checked of a command that the test cannot run. */
export function parseCommand(line) {
  const words = line.match(/'[^']*'|"[^"]*"|#.*|\S+/g).filter((word) => !word.startsWith("#"));
  const commands = [[]];
  for (const word of words) {
    if (word === "&&") commands.push([]);
    else commands.at(-1).push(word.replace(/^(['"])(.*)\1$/, "$2"));
  }
  for (const command of commands) {
    const [program, ...rest] = command.filter(
      (word, index) => word !== "npx" && !command.slice(0, index + 1).every((each) => each.includes("=")),
    );
    if (!Object.hasOwn(PARSERS, program)) throw new Error(`${line}\nneeds neither an account nor a checkout`);
    PARSERS[program](rest);
  }
}

const PARSERS = {
  weir(words) {
    const program = buildProgram();
    disarm(program);
    program.parse(words, { from: "user" });
  },
  npm([verb, script]) {
    if (["ci", "install", "init", "pack"].includes(verb)) return;
    const name = verb === "run" ? script : verb;
    if (!Object.hasOwn(manifest.scripts, name)) throw new Error(`package.json has no script "${name}"`);
  },
  cdk([verb]) {
    if (!["bootstrap", "synth", "diff", "deploy"].includes(verb)) throw new Error(`cdk has no command "${verb}"`);
  },
  vitest(words) {
    const missing = words.find((word) => word.startsWith("test/") && !existsSync(word));
    if (missing) throw new Error(`${missing} does not exist`);
  },
};

/** Leaves a command and its subcommands with nothing to do but parse. */
function disarm(command) {
  command.configureOutput({ outputError() {} });
  if (command.commands.length === 0) command.action(() => {});
  command.commands.forEach(disarm);
}
