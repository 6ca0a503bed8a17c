import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { run } from "./run.mjs";

const aptInstall = ["install", "--yes", "--no-install-recommends"];

/** `elevate` is the command that gains root, if one is needed. */
export function installDebianPackage({ debian, debconf, files = {} }, elevate) {
  const aptGet = [...elevate, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-o", "DPkg::Lock::Timeout=120"];
  if (debconf) run([...elevate, "debconf-set-selections"], { input: `${debconf}\n` });
  for (const [path, input] of Object.entries(files)) {
    run([...elevate, "mkdir", "-p", dirname(path)]);
    run([...elevate, "tee", path], { input });
  }
  refreshLists(aptGet);
  // Postfix would otherwise evict the machine's own mail server.
  run([...aptGet, ...aptInstall, "--no-remove", debian]);
}

/**
 * Unpacks a package, and the dependencies that the machine lacks, below `prefix`. apt checks signatures as usual,
 * but no package script runs, so this needs no root and creates no user, database or service.
 */
export function unpackDebianPackage({ debian, executable }, prefix) {
  const downloads = join(prefix, "apt");
  const files = join(prefix, "files");
  for (const archive of download(debian, downloads)) run(["dpkg-deb", "--extract", archive, files]);
  rmSync(downloads, { recursive: true });
  writeLaunchers(executable, files, join(prefix, "bin"));
}

/** Keeps package lists of its own: the system's may be empty or stale, and only root can refresh them. */
function download(name, folder) {
  const lists = join(folder, "lists");
  const archives = join(folder, "archives");
  for (const path of [lists, archives]) mkdirSync(join(path, "partial"), { recursive: true });
  // A file is read after the system's configuration, so it can clear hooks that would write to system folders.
  const configuration = join(folder, "apt.conf");
  writeFileSync(
    configuration,
    `Dir::State::Lists "${lists}";
Dir::State::extended_states "${join(folder, "extended_states")}";
Dir::Cache "${folder}";
Dir::Cache::Archives "${archives}";
Debug::NoLocking "true";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
`,
  );
  const aptGet = ["apt-get", "--config-file", configuration];
  refreshLists(aptGet);
  run([...aptGet, ...aptInstall, "--download-only", "--reinstall", name]);
  return readdirSync(archives)
    .filter((file) => file.endsWith(".deb"))
    .map((file) => join(archives, file));
}

/** One broken third-party source fails the whole update, although the lists that matter have arrived. */
function refreshLists(aptGet) {
  try {
    run([...aptGet, "update"]);
  } catch (error) {
    console.error(`${error.message}\nContinuing with the package lists at hand.`);
  }
}

/** Gives the executable and its neighbours a script in `bin` that points the loader at the unpacked libraries. */
function writeLaunchers(executable, files, bin) {
  const paths = readdirSync(files, { recursive: true }).map((path) => join(files, path));
  const program = paths.find((path) => basename(path) === executable && /\/s?bin$/.test(dirname(path)));
  if (!program) throw new Error(`The downloaded packages hold no ${executable}.`);
  const libraries = paths.filter((path) => /\/lib\/[^/]+-linux-[^/]+$/.test(path)).join(":");
  const environment = libraries && `export LD_LIBRARY_PATH=${shellQuoted(libraries)}\n`;
  mkdirSync(bin);
  for (const path of paths.filter((path) => dirname(path) === dirname(program))) {
    writeFileSync(join(bin, basename(path)), `#!/bin/sh\n${environment}exec ${shellQuoted(path)} "$@"\n`, {
      mode: 0o755,
    });
  }
}

function shellQuoted(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
