import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { installDebianPackage, unpackDebianPackage } from "./debian.mjs";
import { run } from "./run.mjs";

/** The ways to install a program here. Those that need no privileges and start no service come first. */
export function* sourcesFor(program, { findProgram, installFolder }) {
  const folder = installFolder(program.executable);
  const conda = findProgram("micromamba") ?? findProgram("mamba") ?? findProgram("conda");
  if (program.conda && conda) {
    yield {
      description: `from conda-forge with ${basename(conda)}, into ${folder}`,
      install: () =>
        publish(folder, (prefix) =>
          run([conda, "create", "-y", "-p", prefix, "-c", "conda-forge", "--override-channels", program.conda]),
        ),
    };
  }
  if (program.debian && findProgram("apt-get")) {
    if (program.relocatable) {
      yield {
        description: `by unpacking the system's ${program.debian} package into ${folder}`,
        install: () => publish(folder, (prefix) => unpackDebianPackage(program, prefix)),
      };
    }
    const asRoot = process.geteuid() === 0;
    if (asRoot || findProgram("sudo")) {
      // Without a terminal nobody can answer sudo's prompt.
      const elevate = asRoot ? [] : ["sudo", ...(process.stdin.isTTY ? [] : ["--non-interactive"])];
      yield {
        description: `system-wide with ${asRoot ? "" : "sudo "}apt-get`,
        install: () => installDebianPackage(program, elevate),
      };
    }
  }
  const brew = findProgram("brew");
  if (program.brew && brew) {
    yield { description: "with Homebrew", install: () => run([brew, "install", program.brew]) };
  }
}

/** A conda prefix cannot be moved, so `folder` is a link that appears only once the installation is whole. */
function publish(folder, installInto) {
  const prefix = `${folder}-${randomUUID().slice(0, 8)}`;
  mkdirSync(dirname(folder), { recursive: true });
  try {
    installInto(prefix);
    symlinkSync(basename(prefix), `${prefix}.link`);
    renameSync(`${prefix}.link`, folder);
  } catch (error) {
    for (const path of [prefix, `${prefix}.link`]) rmSync(path, { recursive: true, force: true });
    throw error;
  }
}
