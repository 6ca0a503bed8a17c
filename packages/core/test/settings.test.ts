import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { inspect } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { Environment, SetupError } from "../src/index.ts";
import { readRelaySettings } from "../src/settings/index.ts";

const password = "hunter2-p4ss";
const smtp = { SMTP_URL: "smtp://mail.example.com", SMTP_FROM: "Support <support@example.com>" };
const twilio = { TWILIO_ACCOUNT_SID: "AC".padEnd(34, "0"), TWILIO_AUTH_TOKEN: password, TWILIO_FROM: "+12025550100" };

const read = (variables) => readRelaySettings(new Environment(variables));
const mailAccount = (variables) => read({ ...smtp, ...variables }).accounts[0];

function fileWith(content) {
  const folder = mkdtempSync(join(tmpdir(), "outbox-settings-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "secret"), content);
  return join(folder, "secret");
}

test("the defaults, which blank values leave in place", () => {
  expect(read({ ...smtp, ...twilio, RELAY_LEASE: "", SMTP_RATE: " ", SMTP_URL_BILLING: "" })).toMatchObject({
    redisUrl: undefined,
    leaseMs: 30_000,
    attempts: 8,
    backoffMs: 30_000,
    timeoutMs: 30_000,
    accounts: [
      { channel: "email", name: "default", port: 587, tls: "starttls", connections: 5, rate: undefined },
      { channel: "sms", name: "default", origin: "https://api.twilio.com", connections: 10, rate: undefined },
    ],
  });
});

test.for([
  ["smtps://mail.example.com", {}, { port: 465, tls: "implicit" }],
  ["smtp://mail.example.com:465", {}, { tls: "implicit" }],
  ["smtp://mail.example.com:25/", { SMTP_TLS: "OFF" }, { port: 25, tls: "off" }],
  ["smtp://127.0.0.1.example.com", {}, { tls: "starttls" }],
  ["smtp://localhost:25", {}, { tls: "off" }],
  ["smtp://ana:secret@[::1]:587", {}, { host: "::1", tls: "if offered" }],
  ["smtp://127.0.0.1", { SMTP_TLS: "required" }, { tls: "starttls" }],
  ["smtp://127.0.0.1", { SMTP_CA: rootCertificates[0] }, { tls: "starttls" }],
  ["smtp://SMTP.Office365.com", {}, { connections: 3, rate: { limit: 30, windowMs: 60_000 } }],
  ["smtp://smtp.office365.com", { SMTP_CONNECTIONS: "1", SMTP_RATE: "9/s" }, { connections: 1, rate: { limit: 9 } }],
])("%s", ([url, variables, expected]) => {
  expect(mailAccount({ SMTP_URL: url, ...variables })).toMatchObject(expected);
});

test.for([
  ["30/1m", 30, 60_000],
  ["30/m", 30, 60_000],
  [" 2000 / 24H\r", 2000, 86_400_000],
  ["1/1.5s", 1, 1500],
])("the rate %j", ([text, limit, windowMs]) => {
  expect(mailAccount({ SMTP_RATE: text }).rate).toEqual({ limit, windowMs });
});

test("a login is the same from the URL, from variables, and from a file that Windows saved", () => {
  for (const variables of [
    { SMTP_URL: "smtp://ana@example.com:p%23ss@mail.example.com" },
    { SMTP_URL: "smtp://ana%40example.com:old@mail.example.com", SMTP_PASSWORD: "p#ss" },
    { SMTP_USER: "ana@example.com", SMTP_PASSWORD_FILE: fileWith("\uFEFFp#ss\r\n") },
  ]) {
    const { login } = mailAccount(variables);
    expect([login.user, login.password.reveal()]).toEqual(["ana@example.com", "p#ss"]);
  }
});

test("a suffix makes an account of its own, which inherits nothing", () => {
  const { accounts } = read({
    ...smtp,
    SMTP_USER: "ana",
    SMTP_PASSWORD: password,
    SMTP_RATE: "1/1s",
    SMTP_URL_EU_BILLING_FILE: fileWith("smtps://billing.example.com\n"),
    SMTP_FROM_EU_BILLING: "billing@example.com",
  });
  expect(accounts).toMatchObject([
    { name: "default" },
    { name: "eu_billing", host: "billing.example.com", login: undefined, rate: undefined },
  ]);
});

test.for([
  ["+1 (202) 555-0100", "+12025550100"],
  ["55501", "55501"],
  ["MG".padEnd(34, "a"), "MG".padEnd(34, "a")],
])("the text sender %s", ([typed, from]) => {
  expect(read({ ...twilio, TWILIO_FROM: typed }).accounts[0].from).toBe(from);
});

test("settings print without their secrets", () => {
  const settings = read({
    ...smtp,
    ...twilio,
    SMTP_USER: "ana",
    SMTP_PASSWORD: password,
    REDIS_URL: `redis://:${password}@db`,
  });
  expect(JSON.stringify(settings) + inspect(settings, { depth: null, showHidden: true })).not.toContain(password);
});

test("with no account, it says what to set", () => {
  expect(() => read({})).toThrow(/SMTP_URL.*TWILIO_ACCOUNT_SID.*--sandbox/);
});

test.for([
  ["SMTP_URL", undefined],
  ["SMTP_URL", "mail.example.com:587"],
  ["SMTP_URL", `https://ana:${password}@mail.example.com`],
  ["SMTP_URL", `smtp://ana:12#${password}@mail.example.com`],
  ["SMTP_URL", `smtp://ana:${password}/x@mail.example.com`],
  ["SMTP_URL", `smtp://ana:${password}%@mail.example.com`],
  ["SMTP_URL_FILE", "/dev/null"],
  ["SMTP_URL_billing", "smtp://mail.example.com"],
  ["SMTP_URL_", "smtp://mail.example.com"],
  ["SMTP_PASSWORD_FILE", "/no/such/file"],
  ["SMTP_PASSWORD_FILE", "/dev/null"],
  ["SMTP_FROM", undefined],
  ["SMTP_FROM", "support"],
  ["SMTP_CA", "/etc/ssl/private-authority.pem"],
  ["SMTP_TLS", "maybe"],
  ["SMTP_CONNECTIONS", "0"],
  ["SMTP_CONNECTIONS", "2.5"],
  ["SMTP_RATE", "30"],
  ["SMTP_RATE", "30/60"],
  ["SMTP_RATE", "0/1m"],
  ["SMTP_RATE", "1/99999999999d"],
  ["TWILIO_ACCOUNT_SID", "SK".padEnd(34, "0")],
  ["TWILIO_ACCOUNT_SID", "ac".padEnd(34, "0")],
  ["TWILIO_AUTH_TOKEN", undefined],
  ["TWILIO_FROM", "202-555-0100"],
  ["TWILIO_FROM", "mg".padEnd(34, "a")],
  ["TWILIO_API_URL", "http://api.example.com"],
  ["TWILIO_API_URL", "https://proxy.example.com/twilio"],
  ["REDIS_URL", `:${password}@localhost`],
  ["RELAY_LEASE", "30"],
  ["RELAY_LEASE", "1ms"],
  ["RELAY_ATTEMPTS", "many"],
])("%s=%s stops the start, with the variable's name and no secret", ([name, value]) => {
  const start = () => read({ ...smtp, ...twilio, [name]: value });
  expect(start).toThrow(SetupError);
  expect(start).toThrow(name);
  expect(start).not.toThrow(password);
});

test.for([
  [{ SMTP_USER: "ana" }, "SMTP_PASSWORD is not set"],
  [{ SMTP_PASSWORD: password }, "SMTP_USER is not set"],
  [{ SMTP_URL_BILLING: "smtp://mail.example.com" }, "SMTP_FROM_BILLING is not set"],
  [{ SMTP_URL_DEFAULT: "smtp://mail.example.com" }, "Drop _DEFAULT"],
])("a half-set account %j says what is missing", ([variables, message]) => {
  expect(() => mailAccount(variables)).toThrow(message);
});
