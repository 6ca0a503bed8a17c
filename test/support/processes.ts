import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findRedisServer } from "@outbox/cluster";
import { onTestFailed, onTestFinished } from "vitest";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
export const outboxBin = join(repository, "bin/outbox.js");

export function scratchFolder() {
  const path = mkdtempSync(join(tmpdir(), "outbox-test-"));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts a process that sees none of the tester's own settings, and ends with the test at the latest. */
export function launch(command, args, { env = {}, cwd = tmpdir(), input = "", endWith = "SIGKILL", ...options } = {}) {
  const child = spawn(command, args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env },
    ...options,
  });
  child.stdin.on("error", () => {}).end(input);
  const closed = once(child, "close").then(([code, signal]) => code ?? signal);
  const running = {
    pid: child.pid,
    stdout: "",
    stderr: "",
    /** Gives the exit code, or the signal that ended it. */
    closed,
    signal: (name) => child.kill(name),
    stop(name = "SIGTERM") {
      child.kill(name);
      return closed;
    },
    /** Resolves with the match once the process has printed it, and rejects if it ends first. */
    printed: (pattern) =>
      new Promise((resolve, reject) => {
        const look = () => {
          const match = pattern.exec(running.stdout + running.stderr);
          if (!match) return;
          for (const stream of [child.stdout, child.stderr]) stream.off("data", look);
          resolve(match);
        };
        for (const stream of [child.stdout, child.stderr]) stream.on("data", look);
        closed.then((end) =>
          reject(new Error(`It ended (${end}) before printing ${pattern}:\n${running.stdout}${running.stderr}`)),
        );
        look();
      }),
  };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      running[name] += text;
    });
  }
  onTestFinished(() => running.stop(endWith));
  onTestFailed(() => running.stderr && console.error(`${args.join(" ")}:\n${running.stderr.slice(-3000)}`));
  return running;
}

export function launchOutbox(args, options) {
  return launch(process.execPath, [outboxBin, ...args], options);
}

/** Waits for the end, and gives what was printed. `json` is the last line of it, parsed on demand. */
export async function finished(running) {
  const code = await running.closed;
  const { stdout, stderr } = running;
  return {
    code,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout.trim().split("\n").at(-1));
    },
  };
}

/** A Redis that keeps nothing on disk, so that it always comes back empty. */
export async function startRedis() {
  const program = findRedisServer();
  if (!program) throw new Error("redis-server is missing. Run: node infra/setup.mjs redis");
  const [port, cwd] = [await freePort(), scratchFolder()];
  let server;
  const redis = {
    url: `redis://127.0.0.1:${port}`,
    async start() {
      server = launch(program, ["--port", String(port), "--bind", "127.0.0.1", "--save", ""], { cwd });
      await server.printed(/Ready to accept connections/);
    },
    kill: () => server.stop("SIGKILL"),
  };
  await redis.start();
  return redis;
}
