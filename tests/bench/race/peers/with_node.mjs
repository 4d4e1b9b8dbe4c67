// Runs a script's `flatten` over a file, a line at a time: with_node.mjs SCRIPT INPUT
import { createReadStream, readFileSync, writeFileSync } from "node:fs";
import { argv } from "node:process";
import { createInterface } from "node:readline";

const flatten = new Function(`${readFileSync(argv[2], "utf8")}; return flatten;`)();
let pending = [];

function flush() {
  writeFileSync(1, pending.join(""));
  pending = [];
}

createInterface({ input: createReadStream(argv[3], { highWaterMark: 1 << 20 }) })
  .on("line", (line) => {
    if (pending.push(`${flatten(line)}\n`) > 1000) flush();
  })
  .on("close", flush);
