import { coalesced, describeError } from "@outbox/core";
import { recordApi } from "@outbox/db";
import type { ApiContext, App } from "./context.ts";

const periodMs = 5000;

/** Lets a watchdog on any host notice a lost API, with nothing to configure. It shares the requests' connections. */
export function beatWhileListening(app: App, { sql, log }: ApiContext): void {
  const beat = coalesced(() =>
    recordApi(sql, periodMs).catch((error) => log.debug({ error: describeError(error) }, "cannot beat")),
  );
  let timer: NodeJS.Timeout | undefined;
  app.addHook("onListen", async () => {
    beat();
    timer = setInterval(beat, 1000);
  });
  app.addHook("preClose", async () => clearInterval(timer));
}
