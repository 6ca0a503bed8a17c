import { expect, onTestFinished, test, vi } from "vitest";
import { makeCertificate } from "../../sandbox/test/certificate.ts";
import { gist, login, smtpLink } from "./links.ts";

const [certificate, stranger] = [makeCertificate(), makeCertificate()];

function watchLogins(smtp) {
  const users = [];
  smtp.script = ({ step, user }) => void (step === "auth" && users.push(user));
  return users;
}

test.for(["starttls", "implicit"])("with %s TLS, a trusted server gets the login and the mail", async (mode) => {
  const { smtp, send } = await smtpLink({ tls: { mode, ...certificate } }, { SMTP_CA: certificate.cert });
  const logins = watchLogins(smtp);
  expect(gist(await send())).toBe("accepted");
  expect([logins, smtp.received.all[0].secure]).toEqual([[login.user], true]);
});

test.for([
  ["offers no STARTTLS", undefined, { SMTP_TLS: "required" }],
  ["has an unknown certificate", "starttls", { SMTP_TLS: "required" }],
  ["has an unknown certificate on its TLS port", "implicit", {}],
  ["has another authority's certificate", "starttls", { SMTP_CA: stranger.cert }],
  ["asks for the TLS that was turned off", "starttls", { SMTP_TLS: "off" }],
])("a server that %s is a TLS failure, and nobody logs in", async ([, mode, variables]) => {
  // A variable that was set for some other program must not switch the check off.
  vi.stubEnv("NODE_TLS_REJECT_UNAUTHORIZED", "0");
  onTestFinished(() => vi.unstubAllEnvs());
  const { smtp, send } = await smtpLink({ tls: mode && { mode, ...certificate } }, variables);
  const logins = watchLogins(smtp);
  expect([gist(await send()), logins]).toEqual(["account: tls_failed", []]);
});

test("on loopback, a login uses STARTTLS if it is offered, whatever the certificate", async () => {
  const { smtp, send } = await smtpLink({ tls: { mode: "starttls", ...certificate } });
  expect(gist(await send())).toBe("accepted");
  expect(smtp.received.all[0].secure).toBe(true);
});

test.for([
  ["is wrong", { login }],
  ["is not offered", { login: undefined }],
])("a login that %s is refused, not skipped", async ([, options]) => {
  const { smtp, send } = await smtpLink(options, { SMTP_USER: login.user, SMTP_PASSWORD: "mistyped" });
  expect([gist(await send()), smtp.received.count]).toEqual(["account: login_refused", 0]);
});

test("a password with URL syntax and accents arrives as it was typed", async () => {
  const { send } = await smtpLink({ login: { user: "ana@example.com", password: "p#/?%:@ ü" } });
  expect(gist(await send())).toBe("accepted");
});

test.for([
  [true, "accepted"],
  [false, "refused: needs_smtputf8"],
])("with SMTPUTF8 %s after STARTTLS, a non-ASCII address is %s", async ([smtpUtf8, expected]) => {
  const { send } = await smtpLink({ smtpUtf8, tls: { mode: "starttls", ...certificate } });
  expect(gist(await send(["zoë@example.com"]))).toBe(expected);
  expect(gist(await send())).toBe("accepted");
});
