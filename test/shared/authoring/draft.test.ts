import { describe, expect, it } from "vitest";
import { draftContract } from "../../../shared/authoring/draft/draft.ts";
import { toJsonContract, toYaml } from "../../../shared/authoring/write.ts";
import { loadContract } from "../../../shared/contract/load.ts";
import { checkFile } from "../../../shared/offline/check-file.ts";
import { looksPersonal } from "../../../shared/profile/personal/detect.ts";
import { folderWith, writeFiles } from "../../support/folders.ts";

/** Drafts from the files, and checks that each passes the contract as printed. */
async function columnsDraftedFrom(files) {
  const dir = folderWith(files);
  const draft = await draftContract(
    Object.keys(files).map((name) => ({
      address: name,
      withFiles: (work) => work([{ name, path: `${dir}/${name}` }]),
    })),
  );
  writeFiles(dir, { "c.yaml": toYaml(draft), "c.json": JSON.stringify(toJsonContract(draft)) });
  const contract = loadContract(`${dir}/c.yaml`);
  expect(contract.columns.map(({ name }) => name)).toEqual([...draft.columns.keys()]);
  expect(loadContract(`${dir}/c.json`).rules).toEqual(expect.arrayContaining(contract.rules));
  for (const name of Object.keys(files)) expect((await checkFile(`${dir}/${name}`, { contract })).action).toBe("PASS");
  return Object.fromEntries(draft.columns);
}

const table = (header, row) => [header, ...Array.from({ length: 60 }, (_, n) => row(n))].join("\n");

describe("a drafted contract", () => {
  it("states what will last, and not what merely happened", async () => {
    const row = (n) => [
      n,
      n + 500,
      ["NEW", "PAID"][n % 2],
      n ? "UK" : "Chile",
      `u${n}@example.com`,
      n % 9 ? n + 3 : "",
      n - 5,
    ];
    expect(await columnsDraftedFrom({ "a.csv": table("id,user_id,status,country,contact,price,delta", row) })).toEqual({
      id: { type: "integer", required: true, unique: true },
      user_id: { type: "integer", required: true },
      status: { type: "string", required: true, values: ["NEW", "PAID"] },
      country: { type: "string", required: true },
      contact: { type: "string", required: true, format: "email", pii: true },
      price: { type: "integer", min: 0 },
      delta: { type: "integer", required: true },
    });
  });

  it("does not guess whether day or month comes first", async () => {
    const doubtful = { "a.csv": "n,day\n1,01/02/2027\n2,01/03/2027" };
    expect((await columnsDraftedFrom(doubtful)).day).toEqual({ required: true });
    const settled = await columnsDraftedFrom({ ...doubtful, "b.csv": "n,day\n3,01/13/2027" });
    expect(settled.day).toEqual({ type: "date", date_format: "M/d/yyyy", required: true });
  });

  it("learns nothing from JSON with no records", async () => {
    expect(await columnsDraftedFrom({ "a.jsonl": '{"n":1}', "b.jsonl": "" })).toEqual({
      n: { type: "integer", required: true },
    });
  });

  it("fits every file where they differ", async () => {
    const files = {
      "a.csv": "id,Unit Price,code,day,empty\n1,2,10,31/01/2027,\n2,3,11,30/01/2027,",
      "b.csv": "id,Unit Price,code,day,empty,extra\n1,2.5,A7,28/02/2027,,x\n2,,B8,27/02/2027,,y",
    };
    expect(await columnsDraftedFrom(files)).toEqual({
      id: { type: "integer", required: true, unique: true },
      "Unit Price": { type: "number" },
      code: { type: "string", required: true },
      day: { type: "date", date_format: "d/M/yyyy", required: true },
      empty: {},
    });
  });

  it("takes back a guess that one row refutes", async () => {
    expect(await columnsDraftedFrom({ "a.csv": table("id", (n) => n || 1) })).toEqual({
      id: { type: "integer", required: true },
    });
  });

  it("keeps any column name and value as text", async () => {
    const columns = await columnsDraftedFrom({
      "a.csv": table(`z,2020,__proto__,<<,a: b #c,\${stage}`, (n) => `${["007", `\${x}`][n % 2]},1,1,1,1,1`),
    });
    expect(columns.z.values).toEqual([`\${x}`, "007"]);
    expect(Object.keys(columns)).toHaveLength(6);
  });

  it("is refused for a damaged file", async () => {
    await expect(columnsDraftedFrom({ "a.csv": "a,b\n1,2\n3,4\n5,6,7\n8,9" })).rejects.toThrow(/a\.csv: .*line 4/);
  });
});

it("tells personal columns from their look-alikes", () => {
  const personal = [
    "email",
    "E-Mail",
    "customerName",
    "name",
    "user.phone_number",
    "DOB",
    "billing_address",
    "client_ip",
  ];
  const others = ["product_name", "hotel", "telemetry", "shipping", "zipped", "Description", "CustomerID"];
  expect([...personal, ...others].filter((name) => looksPersonal(name))).toEqual(personal);
  expect([["+49 30 1234567"], ["078-05-1120", "n/a"], ["85123A"]].map((values) => looksPersonal("x", values))).toEqual([
    true,
    true,
    false,
  ]);
});
