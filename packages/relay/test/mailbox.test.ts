import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { Secret } from "@outbox/core";
import { expect, onTestFinished, test } from "vitest";
import * as samples from "../../../test/support/reports.ts";
import { Mailbox } from "../src/providers/imap/mailbox.ts";

/** An IMAP server with faults that Dovecot lacks: every search finds every mail, and it will not give damaged ones. */
async function carelessServer(mails, damaged = new Set()) {
  const uids = () => mails.map((_, index) => index + 1);
  const answer = (command) => {
    if (command.startsWith("CAPABILITY")) return "* CAPABILITY IMAP4rev1\r\n";
    if (command === 'LIST "" ""') return '* LIST (\\Noselect) "/" ""\r\n';
    if (command.startsWith("EXAMINE")) {
      return `* ${mails.length} EXISTS\r\n* OK [UIDVALIDITY 1] ok\r\n* OK [UIDNEXT ${mails.length + 1}] ok\r\n`;
    }
    if (command.startsWith("UID SEARCH")) return `* SEARCH ${uids().join(" ")}\r\n`;
    const wanted = /^UID FETCH (\S+)/.exec(command)?.[1].split(",").map(Number) ?? [];
    if (wanted.some((uid) => damaged.has(uid))) return undefined;
    const part = command.includes("HEADER") ? "HEADER" : "";
    const rows = wanted.map(
      (uid) => `* ${uid} FETCH (UID ${uid} BODY[${part}] {${mails[uid - 1].length}}\r\n${mails[uid - 1]})\r\n`,
    );
    return rows.join("");
  };
  const server = createServer((socket) => {
    socket.write("* OK ready\r\n");
    const lines = createInterface({ input: socket }).on("error", () => {});
    lines.on("line", (line) => {
      const [, tag, command] = /^(\S+) (.*)/.exec(line);
      const rows = answer(command);
      socket.write(rows === undefined ? `${tag} NO Some mails are damaged\r\n` : `${rows}${tag} OK done\r\n`);
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const login = { user: "outbox", password: new Secret("imap-p4ss") };
  const mailbox = new Mailbox(
    { host: "127.0.0.1", port: server.address().port, tls: "off", login, sentFolder: "Sent" },
    20_000,
  );
  onTestFinished(() => {
    mailbox.close();
    server.close();
  });
  return mailbox;
}

const bounces = (count) =>
  Array.from({ length: count }, (_, n) => samples.ses(`<${n}@example.com>`, "ana@example.org"));

test("a hit in the Sent folder is a copy only if it has the Message-ID", async () => {
  const mailbox = await carelessServer([
    "Message-ID: <other@example.com>\r\nIn-Reply-To: <lost@example.com>\r\n\r\n",
    "Message-ID: <kept@example.com>\r\n\r\n",
    "Message-ID: <AM0@outlook.example>\r\nX-Microsoft-Original-Message-ID:\r\n <replaced@example.com>\r\n\r\n",
  ]);
  for (const [name, copies] of Object.entries({ lost: 0, kept: 1, replaced: 1 })) {
    expect(await mailbox.countSent(`<${name}@example.com>`)).toEqual({ copies, folder: "Sent" });
  }
});

test("a mail that the server will not give holds up no other, and is read once it can be", async () => {
  const [mails, damaged, place, stored] = [bounces(5), new Set([2]), {}, []];
  const mailbox = await carelessServer(mails, damaged);
  const turn = () => mailbox.readReports(place, async (raw) => stored.push(mails.indexOf(String(raw)) + 1));
  await turn();
  await turn();
  expect(stored).toEqual([1, 3, 4, 5]);
  damaged.clear();
  await turn();
  await turn();
  expect(stored).toEqual([1, 3, 4, 5, 2]);
});

test("a server that gives no mail at all is in trouble, and the place stays", async () => {
  const [mails, place] = [bounces(30), {}];
  const mailbox = await carelessServer(mails, new Set(mails.map((_, index) => index + 1)));
  await expect(mailbox.readReports(place, async () => {})).rejects.toThrow("Some mails are damaged");
  expect(place).toEqual({});
});
