// Every repetition here is bounded: a body may be 10 MB of anything.

const anyOf = (flags: string, ...patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join("|"), flags);

const slot =
  "name|company|customer|client|recipient|date|time|amount|address|email|phone|number|title|position|link|url";
const capitalisedSlot = slot.replace(
  /\w+/g,
  (word) => `${word[0]?.toUpperCase()}${word.slice(1)}|${word.toUpperCase()}`,
);
export const greeting = "\\b(?:Dear|Hi|Hello|Hey|Hola|Hallo|Bonjour)";
const notALink = "(?![(\\[]|: ?(?:http|[/#<]))";

const placeholderForms = anyOf(
  "g",
  // Template languages. ${{ … }} and ={{ … }} belong to workflow files and JSX.
  /(?<!\w=)(?:(?<!\$)|(?=\{\{\w))\{\{ ?[\w$.][\w$.' -]{0,60}(?:\|[^{}\n]{1,60})?\}\}/,
  /\$\{[a-z][\w.]{0,60}\}|<%= ?[\w.@]{1,60} ?%>|\*\|[A-Z_]{2,30}\|\*|%(?:FIRST|LAST|FULL)_?NAME%/,
  new RegExp(`(?<![\\w/=@\\\\{])\\{(?:[\\w.]{0,30}[_. ])?(?:${slot}|${capitalisedSlot}|[a-z]{1,20}Name|order_id)\\}`),
  // Blanks left for a person to fill in.
  new RegExp(
    `(?<![\\w\\]])\\[(?:Your|YOUR|your|Insert|INSERT|insert|Recipient|RECIPIENT)[ _'’][^\\][\\n]{1,60}\\]${notALink}`,
  ),
  new RegExp(`(?<![\\w\\]])\\[(?:[A-Z][\\w'’/]{0,20}[ _]){1,3}(?:${capitalisedSlot}|name)\\]${notALink}`),
  new RegExp(
    `(?<![\\w\\]])\\[(?:Name|NAME|Recipient|Company|Date|DATE|Amount|AMOUNT|PLACEHOLDER|[Pp]laceholder)\\]${notALink}`,
  ),
  /<(?:Your|Insert|INSERT|insert) [\w' ]{1,40}>|<(?:First|Last|Customer|Recipient|Company) Name>/,
  new RegExp(`${greeting} (?:\\[[\\w' ]{1,30}\\]${notALink}|\\{\\w{1,30}\\}|<(?:name|Name|NAME)>|%s)`),
  // What a program prints for a value that it does not have.
  new RegExp(`${greeting} (?:(?:undefined|null|None|nil|NaN)(?= ?(?:[,!.:<\\r\\n]|$|undefined|null|None))|,)`),
  /\[object Object\]|[$€£#](?:undefined|NaN)\b|^(?:undefined|null|None)$/,
);

// Naming the characters that a form can start with spares trying every form at every letter.
export const placeholders = new RegExp(`(?=^|[{[<%*$€£#]|${greeting} )(?:${placeholderForms.source})`, "g");

/** Windows paths and logins, whose backslashes are meant. */
export const windowsPaths = anyOf(
  "g",
  /(?:\b[A-Za-z]:|%\w{1,40}%|(?<![\w.])(?:\.\.?|~)|\\\\[\w.$-]{1,60}|\bHK[A-Z_]{2,20})(?!\\n\\)(?:\\{1,2}[\w.$()~-]{1,60}(?: [\w.()-]{1,30}){0,3}){1,30}/,
  /\\n[a-z][\w-]{0,60}(?:\\[^n\s]|\.[a-z]{1,4}\b)|\b[A-Z]{2,15}\\n[a-z]/,
);

/** In a body that has no real line break. One that stands alone or in quotes is being talked about. */
export const escapedNewlines = /(?<![\s"'(${\\]|\\[nr])(?:\\r)?\\n|(?<= )(?:\\r)?\\n(?=\\[nr]|[A-Z])/g;

/** Even beside real line breaks, these are a paragraph's end and a break between tags. */
export const escapedParagraphs = /(?<=[\w][,.!?:])\\n\\n(?=[A-Z])|(?<=>)\\n(?= {0,16}<)/g;

const silenceToken = "(?:NO_REPLY|HEARTBEAT_OK|ANNOUNCE_SKIP|REPLY_SKIP)";

/** What agent frameworks take to mean "send nothing": on a line of its own, or first or last in a remark. */
export const silenceTokens = new RegExp(
  `${silenceToken}(?<=(?:^|[\\n>]|[.!?] )[ \\t*_\`"\\[]{0,8}${silenceToken})(?=[ \\t*_\`"\\].]{0,8}(?:$|[\\r\\n<]))|^${silenceToken}(?=:| [A-Z(—-])`,
);

export const modelMarkers = anyOf(
  "g",
  /<[|｜][\w▁]{2,40}[|｜]>|\[\/?INST\]|<<\/?SYS>>|<(?:start|end)_of_turn>/,
  /<\/?(?:think|thinking|scratchpad|tool_call|tool_use|tool_result|function_calls)>/,
  // Citation markers that only a chat window can draw.
  /【\d{1,4}(?::\d{1,4})?†[^】\n]{0,80}】|\[oaicite:\d{1,4}\]|cite\ue202?turn\d{1,4}[a-z]{1,12}\d/,
);
