import { Refusal, type RefusalCode, type Secret } from "@outbox/core";
import postgres from "postgres";

export type Sql = postgres.Sql;

export interface ConnectOptions {
  /** Shown in `pg_stat_activity`. */
  name: string;
  connections?: number;
  /** Bounds connecting and every query, so that a silent server or proxy cannot hang the caller. */
  deadlineMs?: number;
  /** No pooler is in between, so statements can be prepared and the session can have settings of its own. */
  direct?: boolean;
}

/** Opens no socket until the first query. Unless it is `direct`, it asks for nothing that a pooler would refuse. */
export function connect(
  url: Secret,
  { name, connections = 1, deadlineMs = 10_000, direct = false }: ConnectOptions,
): Sql {
  // Our deadlines do not reach the server when we are frozen or cut off. It would keep our locks, and stall the others.
  const serverDeadlines = { idle_in_transaction_session_timeout: deadlineMs, tcp_user_timeout: deadlineMs };
  // The routines take a lock and then look again, which a database's stricter default would defeat.
  const session = { ...serverDeadlines, default_transaction_isolation: "read committed" } as const;
  return postgres(url.reveal(), {
    max: connections,
    prepare: direct,
    // PgBouncer takes the server away after one answer, and loses those of the queries that were sent behind it.
    ...(!direct && { max_pipeline: 1 }),
    // Looking up types holds one connection while it waits for another, which deadlocks a small pooler.
    // Without it an array of one of our enums comes as a string, so cast those to `text[]`.
    fetch_types: false,
    connect_timeout: deadlineMs / 1000,
    query_timeout: deadlineMs / 1000,
    cancel_timeout: 1,
    backoff: (attempt) => Math.min(0.05 * 2 ** attempt, 1),
    onnotice: () => {},
    transform: { undefined: null },
    connection: { application_name: `outbox ${name}`, ...(direct && session) },
  });
}

/** A pooler answers the login itself, so the process id that it gives is not the server's. */
export async function isPooled(sql: Sql): Promise<boolean> {
  const result = await sql<{ pid: number }[]>`select pg_backend_pid() as pid`;
  return only(result).pid !== result.state.pid;
}

/** The row of a query that always gives one. */
export function only<Row>(rows: readonly Row[]): Row {
  const [row] = rows;
  if (row === undefined) throw new Error("The query gave no row.");
  return row;
}

export function sqlState(error: unknown): string | undefined {
  return error instanceof postgres.PostgresError ? error.code : undefined;
}

/** For `.catch`: gives what the routine `refuse` raised its proper type. */
export function rethrowRefusal(error: unknown): never {
  if (error instanceof postgres.PostgresError && error.code === "OB001") {
    throw new Refusal(error.detail as RefusalCode, error.message, { fix: error.hint });
  }
  throw error;
}

/** True if the database is away or overloaded, rather than turning the query down. */
export function isUnavailable(error: unknown): boolean {
  const state = sqlState(error);
  // Connection, rollback, resource and operator-intervention classes, and a standby that is not yet promoted.
  if (state) return /^(08|40|53|57|25006)/.test(state);
  const code = (error as { code?: unknown } | undefined)?.code;
  return (
    typeof code === "string" &&
    /^(CONNECT|QUERY_TIMEOUT|QUEUE_TIMEOUT|E[A-Z_]+$)/.test(code) &&
    !code.startsWith("ERR_")
  );
}

/** A duration as an `interval` parameter. */
export function interval(ms: number): string {
  return `${ms} milliseconds`;
}
