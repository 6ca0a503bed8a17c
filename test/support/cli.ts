import { runningApi } from "./api.ts";
import { finished, launchOutbox, scratchFolder } from "./processes.ts";

/** An API in this process, and the built command to run against it: with a caller's token, or as `"owner"`. */
export async function runningApiWithCli(options) {
  const api = await runningApi(options);
  const cwd = scratchFolder();
  const envOf = (caller) => ({
    OUTBOX_HOME: cwd,
    ...(caller === "owner"
      ? { DATABASE_URL: api.url.reveal() }
      : { OUTBOX_URL: api.apiUrl, OUTBOX_TOKEN: caller.token }),
  });
  return {
    ...api,
    cwd,
    envOf,
    cli: (caller, args, { env = {}, ...rest } = {}) =>
      finished(launchOutbox(args, { cwd, ...rest, env: { ...envOf(caller), ...env } })),
  };
}
