import { z } from "zod";

const maxEmbedCharacters = 6000;

function characters(text: string): number {
  return [...text].length;
}

function upTo(limit: number, text: z.ZodString = z.string()): z.ZodString {
  return text.refine((value) => characters(value) <= limit, {
    error: `Must be ${limit} or fewer in length.`,
    params: { code: "BASE_TYPE_MAX_LENGTH" },
  });
}

/** Discord trims the texts of an embed before it measures them. */
function embedText(limit: number): z.ZodString {
  return upTo(limit, z.string().trim());
}

const embed = z.looseObject({
  title: embedText(256).nullish(),
  description: embedText(4096).nullish(),
  color: z.int().min(0).max(0xffffff).nullish(),
  timestamp: z.iso.datetime({ offset: true, local: true }).nullish(),
  author: z.looseObject({ name: embedText(256) }).nullish(),
  footer: z.looseObject({ text: embedText(2048) }).nullish(),
  fields: z
    .array(z.looseObject({ name: embedText(256), value: embedText(1024) }))
    .max(25)
    .nullish(),
});

export type DiscordEmbed = z.infer<typeof embed>;

function embedCharacters(embeds: DiscordEmbed[]): number {
  const texts = embeds.flatMap(({ title, description, author, footer, fields }) => [
    title,
    description,
    author?.name,
    footer?.text,
    ...(fields ?? []).flatMap(({ name, value }) => [name, value]),
  ]);
  return characters(texts.join(""));
}

const allowedMentions = z.looseObject({
  parse: z.array(z.enum(["users", "roles", "everyone"])).nullish(),
  users: z.array(z.string()).max(100).nullish(),
  roles: z.array(z.string()).max(100).nullish(),
});

export type AllowedMentions = z.infer<typeof allowedMentions>;

/** The JSON body of Execute Webhook, with Discord's size limits. */
export const payload = z.object({
  content: upTo(2000).nullish(),
  username: upTo(80).nullish(),
  embeds: z
    .array(embed)
    .max(10)
    .refine((embeds) => embedCharacters(embeds) <= maxEmbedCharacters, {
      error: `Embed size exceeds maximum size of ${maxEmbedCharacters}`,
      params: { code: "MAX_EMBED_SIZE_EXCEEDED" },
    })
    .nullish(),
  allowed_mentions: allowedMentions.nullish(),
});

/** Discord nests each problem under the path of its field, in a list named `_errors`. */
export function formErrors(error: z.ZodError): object {
  const tree = z.formatError(error, (issue) => ({
    code: (issue.code === "custom" && issue.params?.code) || "BASE_TYPE_INVALID",
    message: issue.message,
  }));
  // Clients stop descending at the first `_errors`, so the empty lists on the way down must go.
  return JSON.parse(
    JSON.stringify(tree, (key, value) => (key === "_errors" && value.length === 0 ? undefined : value)),
  );
}
