import { existsSync } from "node:fs";

/**
 * @typedef {object} Program
 * @property {string} title
 * @property {string} executable
 * @property {(search: object) => unknown} [find] For when finding the executable is not proof enough.
 * @property {string} [conda] Its conda-forge package.
 * @property {string} [debian] Its Debian and Ubuntu package.
 * @property {boolean} [relocatable] The Debian package works when merely unpacked into a folder.
 * @property {string} [debconf] Answers to the Debian package's questions.
 * @property {Record<string, string>} [files] Configuration that is written before the Debian package is installed.
 * @property {string} [brew] Its Homebrew formula.
 * @property {string[]} [needs] Other programs that are installed with it.
 */

/** @type {Record<string, Program>} */
export const programs = {
  postgres: {
    title: "PostgreSQL",
    executable: "postgres",
    find: (search) => search.findPostgres(),
    conda: "postgresql",
    debian: "postgresql",
    relocatable: true,
    brew: "postgresql@17",
  },
  redis: {
    title: "Redis",
    executable: "redis-server",
    conda: "redis-server",
    debian: "redis-server",
    relocatable: true,
    brew: "redis",
  },
  chromium: { title: "Chromium", executable: "chromium", debian: "chromium", brew: "chromium" },
  // The docs' examples, which the tests run, use these two.
  curl: { title: "curl", executable: "curl", debian: "curl", brew: "curl" },
  python: { title: "Python", executable: "python3", debian: "python3", brew: "python" },
  pgbouncer: {
    title: "PgBouncer",
    executable: "pgbouncer",
    debian: "pgbouncer",
    relocatable: true,
    brew: "pgbouncer",
  },
  postfix: {
    title: "Postfix",
    executable: "postfix",
    debian: "postfix",
    // Without a main.cf the system's mail service does not start.
    debconf: "postfix postfix/main_mailer_type select No configuration",
    needs: ["dovecot"],
  },
  // It serves logins to Postfix, and mailboxes to the relay.
  dovecot: {
    title: "Dovecot with IMAP",
    executable: "dovecot",
    find: (search) => search.findProgram("dovecot") && existsSync("/usr/lib/dovecot/imap"),
    debian: "dovecot-imapd",
    // The package would have the system's own Dovecot listen on every address.
    files: {
      "/etc/dovecot/conf.d/99-no-imap-listeners.conf":
        "service imap-login {\n  inet_listener imap {\n    port = 0\n  }\n  inet_listener imaps {\n    port = 0\n  }\n}\n",
    },
  },
};
