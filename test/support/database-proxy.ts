import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

const readyForQuery = Buffer.from("Z\0\0\0\x05I");
const fatalFields = Buffer.from("SFATAL\0C57P01\0Mterminating connection due to administrator command\0\0");
/** The ErrorResponse with which a terminated backend leaves. */
const lastWords = Buffer.concat([Buffer.from([0x45, 0, 0, 0, 4 + fatalFields.length]), fatalFields]);

/** A TCP proxy before the database at `url`. It can add a delay each way, or stop forwarding with its sockets open. */
export async function startDatabaseProxy(url, { delayMs = 0 } = {}) {
  const target = new URL(url);
  const links = new Set();
  let silent = false;
  let doomedLogins = 0;

  const forward = (from, to, link) => {
    const later = (action) => (delayMs > 0 ? setTimeout(action, delayMs) : action());
    from.on("data", (bytes) => {
      const completesLogin = !link.loggedIn && bytes.subarray(-readyForQuery.length).equals(readyForQuery);
      link.loggedIn ||= completesLogin;
      if (completesLogin && doomedLogins > 0) {
        doomedLogins -= 1;
        to.end(Buffer.concat([bytes, lastWords]));
      } else later(() => to.write(bytes));
    });
    // A silent proxy does not pass on that one side has gone, either.
    from.on("error", () => {}).on("close", () => link.silent || later(() => to.end()));
  };
  const silence = (link) => {
    link.silent = true;
    for (const socket of link.sockets) socket.pause();
  };
  const cut = () => {
    for (const { sockets } of links) for (const socket of sockets) socket.destroy();
  };

  const server = createServer({ noDelay: true }, (client) => {
    const database = connect({ host: target.hostname, port: Number(target.port), noDelay: true });
    const link = { sockets: [client, database], silent: false, loggedIn: false };
    links.add(link);
    for (const socket of link.sockets) {
      socket.on("close", () => client.destroyed && database.destroyed && links.delete(link));
    }
    forward(client, database, link);
    forward(database, client, link);
    if (silent) silence(link);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    cut();
  });

  return {
    /** The same login and database, by way of the proxy. */
    route: (direct) => Object.assign(new URL(direct), { port: server.address().port }).href,

    silence() {
      silent = true;
      links.forEach(silence);
    },

    /** Cuts every connection. The next `count` are terminated just as they log in, and learn both in one packet. */
    terminateLogins(count) {
      doomedLogins = count;
      cut();
    },
    doomedLogins: () => doomedLogins,

    /** Serves new connections again. The old ones get their bytes `late`, are `cut`, or stay `silent` for good. */
    recover(old) {
      silent = false;
      if (old === "cut") cut();
      if (old !== "late") return;
      for (const link of links) {
        link.silent = false;
        const oneHasGone = link.sockets.some((socket) => socket.destroyed);
        for (const socket of link.sockets) {
          socket.resume();
          if (oneHasGone) socket.end();
        }
      }
    },
  };
}
