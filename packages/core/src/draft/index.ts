export { type ContentCheck, type ContentFault, checkContent, contentChecks } from "./content.ts";
export { limits } from "./limits.ts";
export { parseMailbox } from "./mailbox.ts";
export { parseDraft } from "./parse.ts";
export { callingCountry, parsePhoneNumber } from "./phone.ts";
export { parseRecipient } from "./recipients.ts";
export { type DraftInput, draftSchema } from "./schema.ts";
