import { expect, test } from "vitest";
import { Environment } from "../src/index.ts";
import { readAccounts } from "../src/settings/index.ts";

const account = (variables) => readAccounts(new Environment(variables))[0];
const mail = { SMTP_URL: "smtp://mail.example.com", SMTP_USER: "ana@example.com", SMTP_FROM: "ana@example.com" };
const gmail = { ...mail, SMTP_URL: "smtps://smtp.gmail.com", SMTP_PASSWORD: "app-password" };
const oauth = { SMTP_OAUTH_CLIENT_ID: "client", SMTP_OAUTH_CLIENT_SECRET: "secret" };
const microsoft = { ...mail, ...oauth, SMTP_URL: "smtp://smtp.office365.com", SMTP_OAUTH_TENANT: "tenant-1" };
const twilio = { TWILIO_ACCOUNT_SID: "AC".padEnd(34, "0"), TWILIO_AUTH_TOKEN: "token", TWILIO_FROM: "+12025550100" };

test("Gmail's mailbox and daily limit follow from its SMTP login, and each can be switched off", () => {
  const { imap, login, rate } = account(gmail);
  expect(imap).toMatchObject({ host: "imap.gmail.com", port: 993, tls: "implicit", login: { user: login.user } });
  expect(imap.login.password.reveal()).toBe("app-password");
  expect(rate).toEqual({ limit: 2000, windowMs: 86_400_000 });
  expect(account({ ...gmail, SMTP_USER: "ana@Gmail.com" }).rate.limit).toBe(500);
  expect(account({ ...gmail, IMAP_URL: "none", SMTP_RATE: "none" })).toMatchObject({
    imap: undefined,
    rate: undefined,
  });
});

test("each provider's token endpoint is known, and IMAP shares the grant", () => {
  const google = account({ ...gmail, ...oauth, SMTP_PASSWORD: "", SMTP_OAUTH_REFRESH_TOKEN: "refresh" });
  expect(google.login.oauth.tokenUrl).toBe("https://oauth2.googleapis.com/token");
  const { login, imap } = account({ ...microsoft, IMAP_URL: "imap://outlook.office365.com" });
  expect(login.oauth).toMatchObject({
    tokenUrl: "https://login.microsoftonline.com/tenant-1/oauth2/v2.0/token",
    scope: "https://outlook.office365.com/.default",
  });
  expect([imap.tls, imap.port, imap.login.oauth === login.oauth]).toEqual(["starttls", 143, true]);
});

test.each([
  ["https://hooks.example.com/outbox/", "https://hooks.example.com/outbox"],
  ["http://localhost:7480", undefined],
  ["http://outbox:7480", undefined],
  ["https://my_outbox.example.com", undefined],
])("with the public URL %s, Twilio calls back to %s", (OUTBOX_PUBLIC_URL, expected) => {
  expect(account({ ...twilio, OUTBOX_PUBLIC_URL }).callbacks?.publicUrl).toBe(expected);
});

test.each([
  [/^SMTP_OAUTH_URL is not set/, { ...mail, ...oauth }],
  [/^SMTP_OAUTH_URL must start with https/, { ...mail, ...oauth, SMTP_OAUTH_URL: "http://login.example.com" }],
  [/^SMTP_OAUTH_TENANT is not set/, { ...microsoft, SMTP_OAUTH_TENANT: "" }],
  [/^SMTP_OAUTH_REFRESH_TOKEN is not set/, { ...gmail, ...oauth, SMTP_PASSWORD: "" }],
  [/^Both SMTP_PASSWORD and/, { ...microsoft, SMTP_PASSWORD: "p" }],
  [/^IMAP_PASSWORD is not set/, { ...gmail, IMAP_USER: "ben@example.com" }],
  [/^IMAP_URL takes only/, { ...gmail, IMAP_URL: "imaps://ana:1/2@imap.example.com" }],
  [/^IMAP_URL_BILLING is set, but not SMTP_URL_BILLING/, { ...gmail, IMAP_URL_BILLING: "imaps://imap.example.com" }],
  [/^TWILIO_API_KEY must be SK/, { ...twilio, TWILIO_API_SECRET: "secret" }],
  [/^TWILIO_API_SECRET is not set/, { ...twilio, TWILIO_API_KEY: "SK".padEnd(34, "0") }],
])("says %s", (message, variables) => {
  expect(() => account(variables)).toThrow(message);
});
