/** How long after its lease a killed relay's work may take to reach a provider again. */
const resumeMarginMs = 5000;
const nouns = { dead: "dead letter", unconfirmed: "unconfirmed message" };

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The verdict on a run that kept every promise. */
export const clean = { duplicated: [], lost: [], untrue: [], tooMuchDoubt: [], slowToResume: [], unannounced: [] };

/** Lists each broken promise. `copies` has one entry for each recipient of each message that a stand-in stored. */
export function judge(evidence) {
  const copiesOf = groupBy(evidence.copies, ({ address }) => address);
  const messages = new Map(evidence.messages.map((message) => [message.id, message]));
  const aftermaths = evidence.kills.map((kill) => aftermathOf(kill, evidence, messages));
  return {
    verdict: {
      duplicated: [...copiesOf].flatMap(([address, { length }]) => (length > 1 ? `${address}: ${length} copies` : [])),
      lost: lost(evidence.acknowledged, messages),
      untrue: untrue(evidence.messages, copiesOf),
      tooMuchDoubt: aftermaths.flatMap((aftermath) => tooMuchDoubt(aftermath, copiesOf, evidence.connections)),
      slowToResume: aftermaths.flatMap(({ pid, resumed }) =>
        resumed
          .filter(({ afterMs }) => afterMs > evidence.leaseMs + resumeMarginMs)
          .map(({ id, afterMs }) => `${id} resumed ${afterMs} ms after relay ${pid} was killed`),
      ),
      unannounced: unannounced(evidence.messages, evidence.posts),
    },
    aftermaths,
  };
}

function lost(acknowledged, messages) {
  return acknowledged.flatMap(({ id, recipients }) => {
    const message = messages.get(id);
    if (String(message?.recipients) !== String(recipients)) return `${id} was acknowledged, and is not stored`;
    return ["sent", "dead", "unconfirmed"].includes(message.state) ? [] : `${id} is still ${message.state}`;
  });
}

function untrue(messages, copiesOf) {
  const fates = new Map(messages.flatMap(({ recipients, fates }) => recipients.map((to, index) => [to, fates[index]])));
  return [
    ...[...fates].flatMap(([to, fate]) => (fate === "sent" && !copiesOf.has(to) ? `${to} is sent, with no copy` : [])),
    ...[...copiesOf.keys()].flatMap((to) =>
      ["sent", "unconfirmed"].includes(fates.get(to)) ? [] : `${to} has a copy, and is ${fates.get(to) ?? "unknown"}`,
    ),
  ];
}

/** What a killed relay held: the messages that it left in doubt, and how soon a provider was offered the others. */
function aftermathOf({ pid, at, roundStart, alone }, { recoveries, offers }, messages) {
  const held = recoveries.filter((recovery) => recovery.pid === pid && recovery.at >= roundStart);
  const resume = ({ id, at: recoveredAt }) => {
    const times = messages.get(id).recipients.flatMap((address) => offers.get(address) ?? []);
    return { id, afterMs: Math.min(...times.filter((time) => time >= recoveredAt)) - at };
  };
  return {
    pid,
    inDoubt: held
      .filter(({ id, state }) => state === "unconfirmed" && messages.get(id).state === state)
      .map(({ id }) => messages.get(id)),
    resumed: alone ? held.filter(({ state }) => state !== "unconfirmed").map(resume) : [],
  };
}

function tooMuchDoubt({ pid, inDoubt }, copiesOf, connections) {
  const connectionOf = ({ recipients, fates }) =>
    copiesOf.get(recipients[fates.indexOf("unconfirmed")])?.at(-1).connection;
  return [
    ...[...groupBy(inDoubt, ({ channel }) => channel)]
      .filter(([channel, { length }]) => length > connections[channel])
      .map(([channel, { length }]) => `relay ${pid} left ${length} in doubt on ${channel}`),
    // The SMTP stand-in also knows which connection brought each copy.
    ...[...groupBy(inDoubt, connectionOf)]
      .filter(([connection, { length }]) => connection !== undefined && length > 1)
      .map(([connection, { length }]) => `relay ${pid} left ${length} in doubt on connection ${connection}`),
  ];
}

/**
 * Alarms group messages by state and cause. A group is covered by an alarm that came after its last member, names
 * one of its members, and counts at least as many as it has.
 */
export function unannounced(messages, posts) {
  const inReview = messages.filter(({ state }) => state in nouns);
  return [...groupBy(inReview, ({ state, cause }) => `${state} (${cause})`)].flatMap(([name, members]) => {
    const complete = Math.max(...members.map(({ since }) => since));
    const counted = new RegExp(`(\\d[\\d,]*) ${nouns[members[0].state]}`);
    const covers = ({ title, description }) =>
      Number(counted.exec(title)?.[1].replaceAll(",", "")) >= members.length &&
      members.some(({ id }) => description.includes(id));
    const covered = posts.some(({ at, embeds }) => at >= complete && embeds.some(covers));
    return covered ? [] : `no alarm covers all ${members.length} that are ${name}`;
  });
}
