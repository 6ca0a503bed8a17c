// Installs what only the benchmark needs: the peers, and Node 24, which two of them require. Prints that Node's path.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { installProgram } from "../../infra/setup/install.mjs";
import { loadSearch } from "../../infra/setup/search.mjs";

const peers = join(import.meta.dirname, "peers");
if (!existsSync(join(peers, "node_modules"))) execFileSync("npm", ["ci", "--silent"], { cwd: peers, stdio: [0, 2, 2] });

const search = await loadSearch();
const node =
  Number.parseInt(process.versions.node, 10) >= 24
    ? process.execPath
    : join(search.installFolder("node24"), "bin/node");
installProgram({ title: "Node 24", executable: "node24", conda: "nodejs=24", find: () => existsSync(node) }, search);
process.stdout.write(node);
