export interface SpecialAddress {
  readonly channel: "email" | "sms";
  /** A phone number, or a mail's local part and `@`. Any domain matches, and a `+tag` makes a distinct address. */
  readonly address: string;
  readonly effect: "refuse" | "defer" | "hang" | "bounce";
  /** Only the first try for each address meets the effect. */
  readonly once: boolean;
  readonly description: string;
}

/** Recipients that make the sandbox misbehave. The numbers are in a range reserved for fiction. */
export const specialAddresses: readonly SpecialAddress[] = [
  { channel: "email", address: "refuse@", effect: "refuse", once: false, description: "Always refused (550 5.1.1)" },
  {
    channel: "email",
    address: "refuse-once@",
    effect: "refuse",
    once: true,
    description: "Refused the first time (550 5.1.1), so an operator's retry succeeds",
  },
  { channel: "email", address: "defer@", effect: "defer", once: false, description: "Always deferred (451 4.3.0)" },
  {
    channel: "email",
    address: "defer-once@",
    effect: "defer",
    once: true,
    description: "Deferred the first time (451 4.3.0), then accepted",
  },
  { channel: "email", address: "hang@", effect: "hang", once: false, description: "Stored, but never answered" },
  { channel: "sms", address: "+12025550191", effect: "refuse", once: false, description: "Always refused (21211)" },
  {
    channel: "sms",
    address: "+12025550192",
    effect: "refuse",
    once: true,
    description: "Refused the first time (21211), so an operator's retry succeeds",
  },
  {
    channel: "sms",
    address: "+12025550193",
    effect: "defer",
    once: true,
    description: "Deferred the first time (429, 20429), then accepted",
  },
  {
    channel: "sms",
    address: "+12025550194",
    effect: "hang",
    once: false,
    description: "Stored but never answered, then found in the list",
  },
  {
    channel: "sms",
    address: "+12025550195",
    effect: "bounce",
    once: false,
    description: "Accepted, then undelivered (30003)",
  },
];

export interface SpecialAddressOptions {
  /** On by default. A fault from the script comes first. */
  specialAddresses?: boolean;
}

export type EffectOf = (recipient: string) => SpecialAddress["effect"] | undefined;

const byAddress = new Map(specialAddresses.map((special) => [special.address, special]));
const tagAndDomain = /(\+[^@]*)?@[^@]*$/;
const maxRememberedAddresses = 100_000;

/** Makes one stand-in's look-up. Each call counts as a try for that recipient. */
export function specialEffects(options: SpecialAddressOptions): EffectOf {
  if (options.specialAddresses === false) return () => undefined;
  const tried = new Set<string>();

  return (recipient) => {
    const address = recipient.toLowerCase();
    const special = byAddress.get(address.replace(tagAndDomain, "@"));
    if (!special?.once) return special?.effect;
    if (tried.has(address)) return undefined;
    if (tried.size >= maxRememberedAddresses) tried.clear();
    tried.add(address);
    return special.effect;
  };
}
