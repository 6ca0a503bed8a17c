export const now = Date.parse("2027-03-01T12:00:00Z");

export const ago = (seconds) => new Date(now - seconds * 1000).toISOString();

export function relay(fields = {}) {
  return {
    id: "r",
    name: "host/1",
    accountIds: [1],
    periodMs: 5000,
    startedAt: ago(9000),
    beatAt: ago(1),
    stoppedAt: null,
    ...fields,
  };
}

export function account(fields = {}) {
  return {
    id: 1,
    channel: "email",
    name: "default",
    trouble: null,
    troubleSince: null,
    waitingSince: null,
    movedAt: null,
    ...fields,
  };
}

/** A member's number is also its time. As in the database, only the latest 500 are listed. */
export function review(all, fields = {}) {
  const members = all.slice(-500).reverse();
  const latest = [
    { id: "01a2d7f1-df0d-757c-a3a7-1c767506f3cb", recipient: "ana@example.com", reason: "550 5.1.1 unknown" },
  ];
  return {
    state: "dead",
    code: "recipient_refused",
    since: ago(5),
    total: all.length,
    members,
    memberTimes: members.map((member) => member + 1),
    agents: ["bot"],
    latest,
    ...fields,
  };
}

/** One that has been late for half a minute. */
export function monitor(fields = {}) {
  return {
    slug: "backup",
    agent: "bot",
    status: "late",
    everyMs: 60_000,
    cron: null,
    tz: null,
    graceMs: 60_000,
    createdAt: ago(9000),
    finishedAt: ago(150),
    exitCode: null,
    failingSince: null,
    dueAt: ago(90),
    deadline: ago(30),
    oldestRun: null,
    ...fields,
  };
}

export function monitors(...troubled) {
  return { monitors: { total: troubled.length, troubled } };
}

/** A healthy system, but for the given fields. */
export function facts(fields = {}) {
  return {
    now: ago(0),
    reviews: [],
    relays: [relay()],
    accounts: [account()],
    watchdogs: [{ name: "host", periodMs: 5000, beatAt: ago(1), fault: null, outsidePing: "set" }],
    api: { periodMs: 5000, beatAt: ago(1) },
    intake: null,
    pauses: [],
    approvals: { total: 0, oldest: [] },
    blocks: { clipped: false, groups: [] },
    monitors: { total: 0, troubled: [] },
    ledger: { taskCount: 0, tasks: [], questions: [], denials: [], refusals: [], changes: [] },
    lapses: [],
    mutes: { acknowledged: {}, silencedUntil: {} },
    errors: {},
    ...fields,
  };
}
