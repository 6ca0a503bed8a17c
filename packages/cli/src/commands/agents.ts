import { type Agent, type AgentPolicy, approvals, type ContentCheck, contentChecks, type Secret } from "@outbox/core";
import type * as Db from "@outbox/db";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Context } from "../context.ts";
import { type AgentAccess, accessLines } from "../output/agent-access.ts";
import { dim, type Line, print, table } from "../output/print.ts";
import { define, run, wholeNumber } from "./define.ts";
import { withDatabase } from "./with-database.ts";

interface PolicyOptions extends Partial<Omit<AgentPolicy, "kinds">> {
  dailyLimit?: number;
  kind?: string[];
  sql?: boolean;
}

export function addAgentCommands(parent: Command): void {
  withPolicyOptions(
    define(
      parent,
      "add <name>",
      "Add an agent, and print its token and how to use it",
      "agent add support-bot --kind reply",
    ),
  ).action(
    run(async (context, name: string, options: PolicyOptions) => {
      const policy = await policyOf(options);
      await printAccess(context, name, options.sql === true, async (db, sql) => {
        const token = await db.addCaller(sql, "agent", name);
        await db.setAgentPolicy(sql, name, policy);
        return token;
      });
    }),
  );
  withPolicyOptions(
    define(
      parent,
      "set <name>",
      "Change its policy. A list that is given replaces the old one",
      "agent set support-bot --daily-limit 500",
    ),
  ).action(
    run(async (context, name: string, options: PolicyOptions) => {
      const policy = await policyOf(options);
      const [agents, databaseUrl] = await withDatabase(context, async (db, sql, url) => {
        await db.setAgentPolicy(sql, name, policy);
        const login = options.sql ? await db.setAgentLogin(sql, url, name) : undefined;
        return [(await db.listAgents(sql)).filter((agent) => agent.name === name), login?.reveal()] as const;
      });
      print(context, { ...agents[0], databaseUrl }, () => [
        ...agentLines(agents),
        ...(databaseUrl ? [`Its SQL login: ${databaseUrl}`] : []),
      ]);
    }),
  );
  define(
    parent,
    "rotate <name>",
    "Replace its token, ping key and SQL password, and reinstate it if revoked",
    "agent rotate support-bot",
  ).action(
    run((context, name: string) => printAccess(context, name, false, (db, sql) => db.rotateToken(sql, "agent", name))),
  );
  define(parent, "revoke <name>", "End its access, and block what it has waiting", "agent revoke support-bot").action(
    run(async (context, name: string) => {
      await withDatabase(context, async (db, sql) => {
        await db.revokeCaller(sql, "agent", name);
        await db.lockAgentLogin(sql, name);
      });
      print(context, { name, revoked: true }, () => [`Revoked agent ${name}.`]);
    }),
  );
  define(parent, "list", "List the agents, with their policies", "agent list").action(
    run(async (context) => {
      const agents = await withDatabase(context, (db, sql) => db.listAgents(sql));
      print(context, { agents }, () =>
        agents.length > 0 ? agentLines(agents) : ["None yet. Add one: outbox agent add support-bot"],
      );
    }),
  );
}

function withPolicyOptions(command: Command): Command {
  return command
    .option("--daily-limit <count>", "mails a day, and also texts (default: 200 and 50)", wholeNumber)
    .option("--daily-mails <count>", "mails a day", wholeNumber)
    .option("--daily-texts <count>", "texts a day", wholeNumber)
    .addOption(new Option("--approve <when>", "when an operator must approve its drafts").choices(approvals))
    .option("--allow <pattern>", "only these recipients: *@example.com, +44*, or * for anyone anywhere", list)
    .option("--kind <kind>", "grant a kind, such as reply or otp", list)
    .option("--waive <check>", `skip a draft check: ${contentChecks.join(", ")}`, checks)
    .option("--sql", "make a database login that can draft and read its own rows")
    .addHelpText("after", "\nLists take commas or repeats. An empty one (--kind '') clears the list.");
}

function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim().toLowerCase())].filter(Boolean);
}

function checks(text: string, earlier?: ContentCheck[]): ContentCheck[] {
  const names = list(text, earlier) as ContentCheck[];
  if (names.every((name) => contentChecks.includes(name))) return names;
  throw new InvalidArgumentError(`The checks are ${contentChecks.join(", ")}.`);
}

async function policyOf({ dailyLimit, kind, allow, ...options }: PolicyOptions): Promise<Partial<AgentPolicy>> {
  const { parsePattern } = await import("@outbox/core/draft");
  return { dailyMails: dailyLimit, dailyTexts: dailyLimit, kinds: kind, allow: allow?.map(parsePattern), ...options };
}

/** All or nothing, since a token that was made but not shown would be lost. */
async function printAccess(
  context: Context,
  name: string,
  wantsSql: boolean,
  makeToken: (db: typeof Db, sql: Db.Transaction) => Promise<Secret>,
): Promise<void> {
  const access = await withDatabase(context, (db, connection, url) =>
    connection.begin(async (sql): Promise<AgentAccess> => {
      const token = await makeToken(db, sql);
      const hasSql = wantsSql || (await db.listAgents(sql)).some((agent) => agent.name === name && agent.sql);
      const login = hasSql ? await db.setAgentLogin(sql, url, name) : undefined;
      return { name, token: token.reveal(), pingKey: db.pingKeyOf(token), databaseUrl: login?.reveal() };
    }),
  );
  print(context, access, () => accessLines(context, access));
}

function agentLines(agents: Agent[]): Line[] {
  const rows = agents.map((agent) => [
    agent.name,
    `${agent.mailsToday}/${agent.dailyMails}`,
    `${agent.textsToday}/${agent.dailyTexts}`,
    agent.approve,
    [
      agent.revokedAt && "revoked",
      agent.sql && "SQL login",
      agent.allow.length > 0 && `only to ${agent.allow.join(" ")}`,
      agent.kinds.length > 0 && `granted ${agent.kinds.join(" ")}`,
      agent.waive.length > 0 && `waived ${agent.waive.join(" ")}`,
    ]
      .filter(Boolean)
      .join("; "),
  ]);
  return table([["NAME", "MAILS", "TEXTS", "APPROVE", "NOTES"].map(dim), ...rows]);
}
