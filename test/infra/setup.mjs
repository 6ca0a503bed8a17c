// Installs the tools that check the files in infra/. None is installed in a way that starts a service.
import { installProgram } from "../../infra/setup/install.mjs";
import { loadSearch } from "../../infra/setup/search.mjs";
import { sourcesFor } from "../../infra/setup/sources.mjs";

/** @type {import("../../infra/setup/programs.mjs").Program[]} */
const tools = [
  // Debian 12's package is Compose 1, which cannot read the file.
  { title: "Docker Compose", executable: "docker-compose", conda: "docker-compose", brew: "docker-compose" },
  { title: "Caddy", executable: "caddy", conda: "caddy", brew: "caddy" },
  // conda-forge's package lacks promtool.
  { title: "Prometheus", executable: "promtool", debian: "prometheus", relocatable: true, brew: "prometheus" },
];

const search = await loadSearch();
for (const tool of tools) {
  // Installed system-wide, Debian's package would start a server. So only its first source, unpacking, is tried.
  if (tool.debian && !search.findProgram(tool.executable)) sourcesFor(tool, search).next().value?.install();
  installProgram({ ...tool, debian: undefined }, search);
}
