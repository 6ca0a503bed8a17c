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
  return { id: 1, channel: "email", name: "default", trouble: null, troubleSince: null, waitingSince: null, ...fields };
}

export function review(members, fields = {}) {
  const latest = [
    { id: "01a2d7f1-df0d-757c-a3a7-1c767506f3cb", recipient: "ana@example.com", reason: "550 5.1.1 unknown" },
  ];
  return { state: "dead", code: "recipient_refused", since: ago(5), members, agents: ["bot"], latest, ...fields };
}

/** A healthy system, but for the given fields. */
export function facts(fields = {}) {
  return {
    now: ago(0),
    reviews: [],
    relays: [relay()],
    accounts: [account()],
    watchdogs: [{ name: "host", periodMs: 5000, beatAt: ago(1), fault: null }],
    pauses: [],
    ...fields,
  };
}
