import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { ClusterError } from "./cluster-error.ts";

/** The user that root hands PostgreSQL to, since PostgreSQL refuses to run as root. */
export interface Account {
  uid: number;
  gid: number;
}

export function isRoot(): boolean {
  return process.geteuid?.() === 0;
}

/** Undefined for an ordinary user, who runs PostgreSQL under their own name. */
export function accountForNewCluster(): Account | undefined {
  if (!isRoot()) return undefined;
  if (process.platform !== "linux") {
    throw new ClusterError("Root can run the private PostgreSQL on Linux only. Run this again as an ordinary user.");
  }
  const account = lookUpAccount("postgres") ?? lookUpAccount("nobody");
  if (account) return account;
  throw new ClusterError(
    "PostgreSQL cannot run as root, and there is no user to hand it to. Add one: useradd --system postgres",
  );
}

/** A cluster stays with its owner, even if a `postgres` user has been added since it was created. */
export function accountOwning(data: string): Account | undefined {
  if (!isRoot()) return undefined;
  const { uid, gid } = statSync(data);
  if (uid !== 0) return { uid, gid };
  const account = accountForNewCluster();
  throw new ClusterError(
    `PostgreSQL cannot open files that root owns. Hand them over: chown -R ${account?.uid}:${account?.gid} '${data}'`,
  );
}

function lookUpAccount(name: string): Account | undefined {
  const { stdout } = spawnSync("id", [name], { encoding: "utf8", env: { PATH: process.env.PATH, LC_ALL: "C" } });
  const ids = /^uid=(\d+)\S* gid=(\d+)/.exec(stdout ?? "");
  return ids ? { uid: Number(ids[1]), gid: Number(ids[2]) } : undefined;
}
