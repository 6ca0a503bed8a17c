import { setTimeout as sleep } from "node:timers/promises";

/** Keeps several messages on the wire at any moment. */
const answerDelayMs = 10;

const reply = (code, text) => ({ kind: "reply", code, text });
const breakdowns = { reset: { kind: "reset" }, hang: { kind: "hang" }, garbage: { kind: "garbage" } };

function mishaps(provider, steps, faults) {
  return steps.flatMap((step) =>
    Object.entries(faults).map(([name, fault]) => ({ name: `${provider} ${name} at ${step}`, provider, step, fault })),
  );
}

/** These make the account rest, for longer each time, so a run deals them out a few at a time. */
export const smtpOpeningMishaps = mishaps("smtp", ["connect", "auth"], {
  ...breakdowns,
  defer: reply(421, "4.3.2 come back later"),
});

/** No provider here stores a message and then says that it has not: against that, nothing could prevent a second copy. */
export const smtpMishaps = [
  ...mishaps("smtp", ["mail", "rcpt", "data", "body", "dot"], { ...breakdowns, defer: reply(451, "4.3.0 try later") }),
  ...mishaps("smtp", ["rcpt"], { refuse: reply(550, "5.1.1 no such user") }),
  ...mishaps("smtp", ["stored"], breakdowns),
];

export const twilioMishaps = [
  ...mishaps("twilio", ["create", "stored"], { ...breakdowns, 502: { kind: "server-error" } }),
  ...mishaps("twilio", ["create"], {
    defer: { kind: "rate-limit" },
    refuse: { kind: "error", status: 400, code: 21211, message: "Invalid 'To' Phone Number" },
  }),
];

/** Scripts both stand-ins, and notes when each recipient was offered to them. */
export function directProviders({ smtp, twilio }) {
  const armed = new Set();
  const traps = new Set();
  const struck = {};
  const offers = new Map();

  const script = (provider) => async (event) => {
    const { step } = event;
    const address = event.text?.to ?? event.recipients?.[0] ?? event.address;
    if (step === "rcpt" || step === "create") offers.set(address, [...(offers.get(address) ?? []), Date.now()]);
    for (const trap of traps) {
      if (!trap.steps.includes(step)) continue;
      traps.delete(trap);
      await trap.spring(address);
    }
    for (const mishap of armed) {
      if (mishap.provider !== provider || mishap.step !== step) continue;
      armed.delete(mishap);
      struck[mishap.name] = (struck[mishap.name] ?? 0) + 1;
      mishap.done();
      return mishap.fault;
    }
    if (step === "stored") await sleep(answerDelayMs);
  };
  smtp.script = script("smtp");
  twilio.script = script("twilio");

  return {
    struck,
    offers,

    /** Each strikes once, when its step next comes. Resolves when all have, or the traffic is `over`. */
    async inflict(chosen, over) {
      const strikes = chosen.map((mishap) => new Promise((done) => armed.add({ ...mishap, done })));
      await Promise.race([Promise.all(strikes), over]);
    },

    /** Runs `action` with a recipient whose message is held at one of these steps, or with none if traffic is `over`. */
    async whileHolding(steps, over, action) {
      const trap = { steps };
      let release = () => {};
      const caught = new Promise((resolve) => {
        trap.spring = (address) =>
          new Promise((letGo) => {
            release = letGo;
            resolve(address);
          });
      });
      traps.add(trap);
      const address = await Promise.race([caught, over]);
      traps.delete(trap);
      return action(address).finally(() => release());
    },

    disarm: () => armed.clear(),
  };
}
