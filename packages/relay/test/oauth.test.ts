import { expect, test } from "vitest";
import { tokenEndpoint } from "../../../test/support/token-endpoint.ts";
import { failOnce, gist, reply, smtpLink } from "./links.ts";

const user = "support@example.com";

/** An SMTP server that takes only `accepted`, and a token endpoint that gives these answers in turn. */
async function withTokens(accepted, answers, variables = { SMTP_OAUTH_REFRESH_TOKEN: "refresh-1" }) {
  const { url, requests } = await tokenEndpoint(answers);
  const settings = {
    SMTP_OAUTH_URL: url,
    SMTP_OAUTH_CLIENT_ID: "client",
    SMTP_OAUTH_CLIENT_SECRET: "client-s3cret",
    ...variables,
  };
  const link = await smtpLink({ login: { user, password: accepted, oauth: true } }, (smtp) => ({
    SMTP_URL: `smtp://127.0.0.1:${smtp.port}`,
    SMTP_USER: user,
    ...settings,
  }));
  return { ...link, requests };
}

const token = (access_token, more = {}) => [200, { access_token, expires_in: 3600, ...more }];

test("logs in with XOAUTH2, and keeps the token for the next connection", async () => {
  const { send, link, requests } = await withTokens("access-1", [token("access-1")]);
  expect(gist(await send())).toBe("accepted");
  await link.close();
  expect(gist(await send())).toBe("accepted");
  expect(requests).toEqual([
    { grant_type: "refresh_token", refresh_token: "refresh-1", client_id: "client", client_secret: "client-s3cret" },
  ]);
});

test("an application logs in as itself", async () => {
  const { send, requests } = await withTokens("access-1", [token("access-1")], { SMTP_OAUTH_SCOPE: "mail/.default" });
  expect(gist(await send())).toBe("accepted");
  expect(requests).toMatchObject([{ grant_type: "client_credentials", scope: "mail/.default" }]);
});

test("replaces a token that was refused, using the newest refresh token, and never repeats one", async () => {
  const answers = [token("access-1", { refresh_token: "refresh-2" }), token("access-2")];
  const { send, smtp, requests } = await withTokens("access-2", answers);
  failOnce(smtp, "auth", reply(535, "5.7.8 access-1 is revoked"));
  const refused = await send();
  expect([gist(refused), refused.reason.message]).toEqual([
    "account: login_refused",
    expect.stringContaining("[secret] is"),
  ]);
  expect(gist(await send())).toBe("accepted");
  expect(requests.map((request) => request.refresh_token)).toEqual(["refresh-1", "refresh-2"]);
});

test("a withdrawn consent is a refused login, and an outage is not", async () => {
  const withdrawn = [400, { error: "invalid_grant", error_description: "refresh-1 was revoked" }];
  const { send, handOff } = await withTokens("access-1", [withdrawn, [503, "down"]]);
  expect((await send()).reason).toEqual({
    code: "login_refused",
    message: "No OAuth2 token: invalid_grant: [secret] was revoked",
  });
  expect(gist(await send())).toBe("account: connection_failed");
  expect(handOff).not.toHaveBeenCalled();
});
