import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "@outbox/cluster";
import { expect, onTestFailed, onTestFinished } from "vitest";
import { makeCertificate } from "../../packages/sandbox/test/certificate.ts";
import { freePort, launch, scratchFolder } from "../support/processes.ts";

const login = { user: "support@example.com", password: "postfix-p4ssw0rd" };

/** No `smtp` client is among them, so this Postfix cannot pass a mail to any other host. */
const services = `
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
tlsmgr unix - - n 1000? 1 tlsmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
proxymap unix - - n - - proxymap
error unix - - n - - error
retry unix - - n - - error
virtual unix - n n - - virtual
anvil unix - - n - 1 anvil
postlog unix-dgram n - n - 1 postlogd
`;

function program(name) {
  const path = findProgram(name);
  if (!path) throw new Error(`${name} is missing. Run: node infra/setup.mjs postfix`);
  return path;
}

const readIfThere = (path) => (existsSync(path) ? readFileSync(path, "utf8") : "");

/**
 * A private Postfix on loopback, which takes mail only after STARTTLS and a login that a private Dovecot checks.
 * It delivers to the Maildirs of support@, ana@ and ben@example.com. It accepts gone@example.com and then bounces
 * it to the sender, and refuses everyone else.
 *
 * `settings` are added to main.cf. `dovecot` is added to dovecot.conf, which knows the login's Maildir and the
 * certificate already, so serving IMAP takes only a protocol and a listener.
 */
export async function startPostfix({ settings = {}, dovecot = "" } = {}) {
  if (process.geteuid() !== 0) throw new Error("Postfix starts only as root. Run this suite with sudo.");
  const [root, port] = [scratchFolder(), await freePort()];
  const path = (name) => join(root, name);
  chmodSync(root, 0o755);
  for (const folder of ["config", "queue", "mail"]) mkdirSync(path(folder), { mode: 0o755 });
  const [uid, gid] = ["-u", "-g"].map((flag) => String(execFileSync("id", [flag, "nobody"])).trim());
  execFileSync("chown", [`${uid}:${gid}`, path("mail")]);
  const { key, cert } = makeCertificate();
  writeFileSync(path("key.pem"), key, { mode: 0o600 });
  writeFileSync(path("cert.pem"), cert);
  const logs = () => readIfThere(path("postfix.log")) + readIfThere(path("dovecot.log"));
  // The folder is gone by the time a failure is reported.
  let lastLogs = "";
  onTestFailed(() => console.error(lastLogs));

  const mailboxes = ["support", "ana", "ben"].map((name) => `${name}@example.com=${name}/`);
  const main = {
    compatibility_level: "3.6",
    queue_directory: path("queue"),
    data_directory: path("data"),
    maillog_file: path("postfix.log"),
    maillog_file_prefixes: root,
    myhostname: "mail.example.com",
    inet_interfaces: "127.0.0.1",
    inet_protocols: "ipv4",
    smtpd_peername_lookup: "no",
    mydestination: "",
    alias_maps: "",
    default_transport: "error:5.7.1 This server relays nowhere",
    virtual_mailbox_domains: "example.com",
    virtual_mailbox_base: path("mail"),
    virtual_mailbox_maps: `inline:{ ${mailboxes.join(", ")} }`,
    virtual_uid_maps: `static:${uid}`,
    virtual_gid_maps: `static:${gid}`,
    smtpd_reject_unlisted_recipient: "no",
    smtpd_recipient_restrictions: "check_recipient_access inline:{gone@example.com=OK}, reject_unlisted_recipient",
    smtpd_tls_security_level: "encrypt",
    smtpd_tls_chain_files: `${path("key.pem")}, ${path("cert.pem")}`,
    smtpd_sasl_auth_enable: "yes",
    smtpd_sasl_type: "dovecot",
    smtpd_sasl_path: path("sasl"),
    smtpd_sasl_authenticated_header: "yes",
    smtpd_client_restrictions: "permit_sasl_authenticated, reject",
    smtpd_relay_restrictions: "reject_unauth_destination",
    ...settings,
  };
  const lines = Object.entries(main).map(([name, value]) => `${name} = ${value}\n`);
  writeFileSync(path("config/main.cf"), lines.join(""));
  writeFileSync(path("config/master.cf"), `127.0.0.1:${port} inet n - n - - smtpd${services}`);
  // Each of Postfix's programs pauses until its configuration is a few seconds old.
  for (const file of ["main.cf", "master.cf"]) utimesSync(path(`config/${file}`), 0, 0);
  writeFileSync(path("passwords"), `${login.user}:{PLAIN}${login.password}\n`, { mode: 0o644 });
  writeFileSync(
    path("dovecot.conf"),
    `base_dir = ${path("dovecot")}
state_dir = ${path("dovecot-state")}
log_path = ${path("dovecot.log")}
listen = 127.0.0.1
protocols =
ssl_cert = <${path("cert.pem")}
ssl_key = <${path("key.pem")}
mail_location = maildir:~
auth_mechanisms = plain login
auth_failure_delay = 0
passdb {
  driver = passwd-file
  args = ${path("passwords")}
}
userdb {
  driver = static
  args = uid=${uid} gid=${gid} home=${path("mail")}/%n
}
service auth {
  unix_listener ${path("sasl")} {
    user = postfix
  }
}
${dovecot}
`,
  );

  // SIGTERM, since each then stops its own children.
  launch(program("dovecot"), ["-F", "-c", path("dovecot.conf")], { endWith: "SIGTERM" });
  // Makes the queue's folders.
  execFileSync(program("postfix"), ["-c", path("config"), "check"]);
  const daemons = String(execFileSync(program("postconf"), ["-c", path("config"), "-h", "daemon_directory"])).trim();
  launch(join(daemons, "master"), ["-c", path("config")], { endWith: "SIGTERM" });
  onTestFinished(() => {
    lastLogs = logs();
  });
  await expect.poll(logs).toMatch(/daemon started.*starting up/s);

  return {
    login,
    logs,
    certificateFile: path("cert.pem"),
    /** The variables that make a relay send through it. */
    relaySettings: {
      SMTP_URL: `smtp://127.0.0.1:${port}`,
      SMTP_USER: login.user,
      SMTP_PASSWORD: login.password,
      SMTP_FROM: `Support <${login.user}>`,
      SMTP_CA_FILE: path("cert.pem"),
    },
    /** The mails in a mailbox, such as `ana`'s. */
    mailbox: (name) =>
      ["new", "cur"]
        .map((folder) => path(`mail/${name}/${folder}`))
        .filter((folder) => existsSync(folder))
        .flatMap((folder) => readdirSync(folder).map((file) => readFileSync(join(folder, file)))),
  };
}
