export { noOutsidePing } from "../health/oversight.ts";
export { bouncesNotRead, mailboxFix, variableOf } from "../health/receipts.ts";
