export { type ContentFault, checkContent } from "./content.ts";
export { limits } from "./limits.ts";
export { parseMailbox } from "./mailbox.ts";
export { parseDraft } from "./parse.ts";
export { parsePattern } from "./pattern.ts";
export { parsePhoneNumber, regionOf } from "./phone.ts";
export { parseRecipient } from "./recipients.ts";
export { type DraftInput, draftSchema } from "./schema.ts";
