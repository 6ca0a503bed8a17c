import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import postgres from "postgres";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { type Cluster, type ClusterOptions, destroyCluster, startCluster } from "../src/index.ts";
import { type Layout, layoutInside } from "../src/layout.ts";
import { liveServer } from "../src/pid-file.ts";

vi.setConfig({ testTimeout: 60_000 });

let home: string;
let dir: string;
let layout: Layout;

beforeEach(async () => {
  // Mode 0700, like root's home; the name is longer than a Unix socket's path may be.
  home = await mkdtemp(join(tmpdir(), "outbox-cluster-"));
  dir = join(home, "Application Support", "x".repeat(110));
  layout = layoutInside(dir);
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await destroyCluster(dir);
  await rm(home, { recursive: true });
});

function start(options: Partial<ClusterOptions> = {}): Promise<Cluster> {
  return startCluster({ dir, durable: false, ...options });
}

async function query(url: string, statement: string): Promise<object[]> {
  const sql = postgres(url, { max: 1 });
  try {
    return [...(await sql.unsafe(statement))];
  } finally {
    await sql.end();
  }
}

function serverPid(): number {
  const server = liveServer(layout.data);
  if (!server) throw new Error("No server is running");
  return server.pid;
}

async function occupy(port: number): Promise<void> {
  const listener = createServer().listen(port, "127.0.0.1");
  onTestFinished(() => void listener.close());
  await once(listener, "listening");
}

test("a new cluster is durable, UTF-8, on loopback only and inside its private folder", async () => {
  const { superuserUrl, adopted } = await startCluster({ dir });

  expect(adopted).toBe(false);
  expect(
    await query(
      superuserUrl,
      `select name, setting from pg_settings where name in ('fsync', 'listen_addresses', 'max_connections',
         'password_encryption', 'server_encoding', 'unix_socket_directories') order by name`,
    ),
  ).toEqual([
    { name: "fsync", setting: "on" },
    { name: "listen_addresses", setting: "127.0.0.1" },
    { name: "max_connections", setting: "200" },
    { name: "password_encryption", setting: "scram-sha-256" },
    { name: "server_encoding", setting: "UTF8" },
    { name: "unix_socket_directories", setting: "" },
  ]);
  for (const folder of [home, dir, layout.root, layout.data]) expect((await stat(folder)).mode & 0o777).toBe(0o700);
  expect((await stat(layout.password)).mode & 0o777).toBe(0o600);
  expect((await stat(layout.data)).uid).not.toBe(0);
});

test("every login needs its password", async () => {
  const { superuserUrl } = await start();
  const guessed = Object.assign(new URL(superuserUrl), { password: "guess" });

  await expect(query(guessed.href, "select 1")).rejects.toThrow("password authentication failed");
  expect(await query(superuserUrl, "select distinct auth_method from pg_hba_file_rules")).toEqual([
    { auth_method: "scram-sha-256" },
  ]);
});

test("the server leads its own process group, and no secret reaches its environment or log", async () => {
  vi.stubEnv("SMTP_PASSWORD", "hunter2");
  const { superuserUrl } = await start();

  const environment = await query(
    superuserUrl,
    "create table environment (line text); copy environment from program 'env'",
  ).then(() => query(superuserUrl, "select line from environment"));
  await expect(query(superuserUrl, "create role postgres password 'hunter2'")).rejects.toThrow("already exists");

  expect(environment).toContainEqual({ line: "TZ=UTC" });
  expect(JSON.stringify(environment)).not.toContain("hunter2");
  expect(await readFile(layout.log, "utf8")).not.toContain("hunter2");
  expect(process.kill(-serverPid(), 0)).toBe(true);
});

test.each(["fast", "immediate", "killed"] as const)("data and URL survive a stop that is %s", async (mode) => {
  const first = await start();
  await query(first.superuserUrl, "create table kept as select 42 as answer");
  if (mode === "killed") process.kill(serverPid(), "SIGKILL");
  else await first.stop(mode);
  await first.exited;
  expect(liveServer(layout.data)).toBeUndefined();

  const second = await start();
  await first.stop();

  expect(second).toMatchObject({ adopted: false, superuserUrl: first.superuserUrl });
  expect(await query(second.superuserUrl, "select answer from kept")).toEqual([{ answer: 42 }]);
});

test("a running server is found, adopted and stopped by another caller", async () => {
  expect(liveServer(layout.data)).toBeUndefined();
  const owner = await start();
  const adopter = await start();

  expect(liveServer(layout.data)).toMatchObject({ port: owner.port });
  expect(adopter).toMatchObject({ adopted: true, superuserUrl: owner.superuserUrl });

  await adopter.stop();
  await Promise.all([owner.exited, adopter.exited]);
  expect(liveServer(layout.data)).toBeUndefined();
});

test("concurrent first starts share one server", async () => {
  const clusters = await Promise.all([start(), start(), start()]);

  expect(clusters.filter(({ adopted }) => !adopted)).toHaveLength(1);
  expect(new Set(clusters.map(({ superuserUrl }) => superuserUrl)).size).toBe(1);
  expect(await query(clusters[0].superuserUrl, "select 1 as one")).toEqual([{ one: 1 }]);
  expect(await readdir(dir)).toEqual(["cluster"]);
});

test("what an interrupted first start left is cleared away", async () => {
  const creator = spawn("true");
  await once(creator, "exit");
  await mkdir(join(dir, `.initdb-${creator.pid}-abcdef`, "data"), { recursive: true });

  await start();

  expect(await readdir(dir)).toEqual(["cluster"]);
});

test("a stale pid file whose pid went to another program is neither adopted nor in the way", async () => {
  const first = await start();
  const pidFile = join(layout.data, "postmaster.pid");
  const stale = await readFile(pidFile, "utf8");
  process.kill(serverPid(), "SIGKILL");
  await first.exited;
  const { uid, gid } = await stat(layout.data);
  const bystander = spawn("cat", { uid, gid, cwd: "/" });
  onTestFinished(() => void bystander.kill());
  await writeFile(pidFile, stale.replace(/^\d+/, String(bystander.pid)));

  expect(liveServer(layout.data)).toBeUndefined();
  expect(await start()).toMatchObject({ adopted: false });
  expect(bystander.signalCode).toBeNull();
});

test("a copy of a running cluster's folder does not pass for that cluster", async () => {
  await start();
  const copy = layoutInside(join(home, "copy"));
  await cp(join(layout.data, "postmaster.pid"), join(copy.data, "postmaster.pid"));

  expect(liveServer(copy.data)).toBeUndefined();
});

test("a taken port is replaced, unless it was asked for", async () => {
  const first = await start();
  await first.stop();
  await occupy(first.port);

  await expect(start({ port: first.port })).rejects.toThrow(/did not start.*Address already in use/s);
  const moved = await start();
  await moved.stop();

  expect(moved.port).not.toBe(first.port);
  expect((await start()).port).toBe(moved.port);
});

test("a cluster that cannot be opened is reported and never replaced", async () => {
  await (await start()).stop();
  const version = join(layout.data, "PG_VERSION");

  await writeFile(join(layout.data, "postgresql.auto.conf"), "work_mem = plenty\n");
  await expect(start()).rejects.toThrow(/server\.log.*work_mem/s);

  await writeFile(version, "99\n");
  await expect(start()).rejects.toThrow(/needs PostgreSQL 99.*postgresql-99.*pg_upgrade/s);

  await rm(layout.data, { recursive: true });
  await expect(start()).rejects.toThrow("Restore it from a backup");
  expect(await readdir(layout.root)).not.toContain("data");
});

test("destroying a cluster stops its server and removes its folder", async () => {
  const cluster = await start();

  await destroyCluster(dir);

  await cluster.exited;
  await expect(stat(dir)).rejects.toMatchObject({ code: "ENOENT" });
});

test("a long log is rotated, and a running server goes on writing to the new one", async () => {
  const { superuserUrl } = await start();
  await query(
    superuserUrl,
    "do $$ begin for i in 1 .. 60 loop raise log 'old %', repeat('x', 100000); end loop; end $$",
  );
  await start();
  await query(superuserUrl, "do $$ begin raise log 'new'; end $$");
  expect(await readFile(layout.log, "utf8")).toMatch(/^[^\0\n]*LOG: +new\n$/);
  expect((await stat(`${layout.log}.1`)).size).toBeGreaterThan(6_000_000);
});
