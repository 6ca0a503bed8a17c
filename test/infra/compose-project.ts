import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { launch, outboxBin, repository, scratchFolder } from "../support/processes.ts";
import { infra, succeeds, tool } from "./tools.ts";

/** A copy of infra/ in which make-secrets.sh has run. */
export async function composeProject() {
  const root = scratchFolder();
  const folder = join(root, "infra");
  mkdirSync(folder);
  // By name, so that the secrets of a real deployment in this checkout are left alone.
  for (const name of ["compose.yaml", "make-secrets.sh"]) cpSync(join(infra, name), join(folder, name));
  cpSync(join(repository, ".env.example"), join(root, ".env.example"));
  const secrets = join(folder, "secrets");
  const project = {
    folder,
    secrets,
    makeSecrets: () => succeeds(join(folder, "make-secrets.sh"), []),
    readSecrets: () =>
      Object.fromEntries(readdirSync(secrets).map((name) => [name, readFileSync(join(secrets, name), "utf8")])),
    /** The file as Compose itself understands it. */
    async config() {
      const { stdout, stderr } = await succeeds(tool("docker-compose"), ["config", "--format", "json"], {
        cwd: folder,
      });
      return { ...JSON.parse(stdout), warnings: stderr };
    },
  };
  await project.makeSecrets();
  return project;
}

/**
 * Stands in for a container: a folder with only what the service mounts, and a way to run commands with only its
 * environment. `ports` says where each host of the compose network is on loopback.
 */
export function container(config, name, ports, extra = {}) {
  const service = config.services[name];
  const root = scratchFolder();
  const local = (text) =>
    text
      .replaceAll("$$", "$")
      .replaceAll("/run/secrets", root)
      .replace(/@(postgres:5432|redis:6379)/, (_, host) => `@127.0.0.1:${ports[host]}`);
  for (const { source, target } of service.secrets) {
    writeFileSync(join(root, basename(target)), local(readFileSync(config.secrets[source].file, "utf8")));
  }
  const bin = scratchFolder();
  symlinkSync(outboxBin, join(bin, "outbox"));
  const own = Object.entries(service.environment ?? {}).filter(([, value]) => value !== null);
  const env = {
    PATH: [bin, join(tool("redis-server"), ".."), process.env.PATH].join(":"),
    OUTBOX_HOME: scratchFolder(),
    ...Object.fromEntries(own.map(([variable, value]) => [variable, local(value)])),
    ...extra,
  };
  const cwd = local(service.working_dir ?? bin);
  const exec = ([command, ...args], input) => launch(command, args.map(local), { cwd, env, input });
  const [form, ...check] = service.healthcheck?.test ?? [];
  return {
    local,
    exec,
    start: (...more) => exec([...service.command, ...more]),
    /** The exit code of its health check. */
    health: () => exec(form === "CMD-SHELL" ? ["sh", "-c", ...check] : check).closed,
  };
}
