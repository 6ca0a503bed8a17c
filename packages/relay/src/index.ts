export { checkAccount } from "./providers/check.ts";
export { startRelay } from "./relay.ts";
