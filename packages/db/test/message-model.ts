const precedence = ["sending", "unconfirmed", "retrying", "queued", "dead", "sent", "cancelled"];

/** What should happen to one message, written from the rules and not from the SQL. */
export class MessageModel {
  attempt = 0;
  /** The latest attempt has a mark. */
  marked = false;
  /** The latest attempt's failure would still count. */
  open = false;
  paused = false;
  expired = false;
  discarded = false;

  constructor(size) {
    /** `resends` counts an operator's retries in spite of doubt. */
    this.people = Array.from({ length: size }, () => ({ fate: "queued", resends: 0, confirmed: false }));
  }

  get fates() {
    return this.people.map(({ fate }) => fate);
  }

  get state() {
    return precedence.find((state) => this.has(state));
  }

  has(...states) {
    return this.people.some(({ fate }) => states.includes(fate));
  }

  claim() {
    if (this.paused || this.expired || !["queued", "retrying"].includes(this.state)) return false;
    this.#move(["queued", "retrying"], "sending");
    Object.assign(this, { attempt: this.attempt + 1, marked: false, open: true });
    return true;
  }

  mark({ attempt, fates }) {
    const unchanged = fates.every((fate, index) => fate !== "sending" || this.people[index].fate === "sending");
    const granted = attempt === this.attempt && unchanged && !this.paused && !this.expired;
    this.marked ||= granted;
    return granted;
  }

  report({ attempt }, verdict, fates) {
    const counts = this.open && attempt === this.attempt && (verdict !== "unconfirmed" || this.state === "sending");
    for (const [index, person] of this.people.entries()) {
      const unsettled = person.fate === "sending" || person.fate === "unconfirmed";
      if (fates[index] === "sent" || (fates[index] && counts && unsettled)) this.#set(person, fates[index]);
    }
    if (counts && verdict !== "unconfirmed") this.open = false;
  }

  loseLease() {
    if (this.state !== "sending") return;
    this.#move(["sending"], this.marked ? "unconfirmed" : "queued");
    this.open = this.marked;
  }

  expire() {
    this.expired = true;
    if (this.state !== "unconfirmed") this.#move(["queued", "retrying"], "dead");
  }

  /** Each review gives whether it is allowed. */
  retry(acceptDuplicate) {
    if (this.state === "sending" || !this.has("dead", "unconfirmed")) return false;
    if (this.has("unconfirmed") && !acceptDuplicate) return false;
    for (const person of this.people) if (person.fate === "unconfirmed") person.resends += 1;
    Object.assign(this, { expired: false, discarded: false });
    return this.#review(["dead", "unconfirmed"], "queued");
  }

  confirm() {
    if (this.state !== "unconfirmed") return false;
    for (const person of this.people) person.confirmed ||= person.fate === "unconfirmed";
    return this.#review(["unconfirmed"], "sent");
  }

  discard() {
    if (this.state === "sending" || this.discarded || !this.has("dead", "unconfirmed")) return false;
    this.discarded = this.has("unconfirmed");
    return this.#review(this.discarded ? ["dead", "queued", "retrying"] : ["dead"], "cancelled");
  }

  cancel() {
    if (this.state === "cancelled") return true;
    if (this.state === "sending" ? this.marked : !this.has("queued", "retrying")) return false;
    return this.#review(["queued", "retrying", "sending"], "cancelled");
  }

  #review(from, to) {
    this.open = false;
    this.#move(from, to);
    return true;
  }

  #move(from, to) {
    for (const person of this.people) if (from.includes(person.fate)) this.#set(person, to);
  }

  #set(person, fate) {
    person.fate = person.resends > 0 && (fate === "dead" || fate === "cancelled") ? "unconfirmed" : fate;
  }
}
