import { spawn } from "node:child_process";
import { once } from "node:events";

// Debian's packages come last, so that they only fill in what the interpreter with moto lacks.
// S3 dates a multipart upload by when it began, where moto would date it by its end.
const SERVER = `
import sys
sys.path.append("/usr/lib/python3/dist-packages")
from moto.core.utils import utcnow
from moto.s3.models import FakeMultipart, S3Backend
from moto.server import main

begin, put = FakeMultipart.__init__, S3Backend.put_object
def begin_dated(upload, *args, **options):
    begin(upload, *args, **options)
    upload.begun_at = utcnow()
def put_dated(backend, *args, **options):
    key = put(backend, *args, **options)
    if options.get("multipart"):
        key.last_modified = options["multipart"].begun_at
    return key
FakeMultipart.__init__, S3Backend.put_object = begin_dated, put_dated

main(["-H", "127.0.0.1", "-p", "0"])`;

const credentials = { accessKeyId: "testing", secretAccessKey: "testing" };

export type Moto = Awaited<ReturnType<typeof startMoto>>;

/**
 * Starts moto on a free loopback port. Pass `config` to any SDK client, or `env` to a process.
 * `MOTO_PYTHON` names the interpreter that has it (`pip install "moto[server]"`).
 */
export async function startMoto() {
  const server = spawn(process.env.MOTO_PYTHON ?? "python3", ["-c", SERVER], {
    stdio: ["ignore", "ignore", "pipe"],
    env: { ...process.env, AWS_EC2_METADATA_DISABLED: "true", AWS_ENDPOINT_URL: undefined },
  });
  const kill = () => server.kill("SIGKILL");
  process.once("exit", kill);
  const endpoint = await new Promise<string>((resolve, reject) => {
    let output = "";
    const listen = (chunk: Buffer) => {
      output += chunk;
      const address = /Running on (http:\/\/127\.0\.0\.1:\d+)/.exec(output)?.[1];
      if (!address) return;
      server.stderr.off("data", listen).resume();
      resolve(address);
    };
    server.stderr.on("data", listen);
    server.once("error", reject);
    server.once("close", () => reject(new Error(`moto did not start; pip install "moto[server]".\n${output}`)));
  });
  return {
    endpoint,
    config: { endpoint, region: "us-east-1", credentials, forcePathStyle: true, useQueueUrlAsEndpoint: false },
    env: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: "us-east-1",
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: "true",
    },
    async stop() {
      process.off("exit", kill);
      if (kill()) await once(server, "exit");
    },
  };
}
