export { reviewMany } from "./bulk.ts";
export { correctRecipient } from "./correction.ts";
export { listReviewGroups, readActivity } from "./summaries.ts";
export { inTransaction } from "./transaction.ts";
