// biome-ignore-all lint/suspicious/noTemplateCurlyInString: unfilled templates are the subject here
import { expect, test } from "vitest";
import { type ContentFault, checkContent, parseDraft } from "../../src/draft/index.ts";

const faultsOf = (fields: object): ContentFault[] =>
  checkContent(parseDraft({ to: "ana@example.com", text: "Hello", ...fields }));
const checksOf = (fields: object): string[] => faultsOf(fields).map(({ check }) => check);

test.each([
  "Hi {{customer}}",
  "Your total is ${{amount}}.",
  "Hello {{ user.first_name | capitalize }}, welcome.",
  "Order ${order.id} has left.",
  "Thanks, {first_name}!",
  "Dear {guest},",
  "Regards, [Your Name]",
  "Best,\n[Your Name]\n[Your Title]",
  "See you on [insert date here].",
  "Welcome to [Company Name].",
  "Dear [Hiring Manager],",
  "Regards,\n<Your Name>",
  "Hi *|FNAME|*",
  "Dear undefined",
  "Hi None, your order left.",
  "Dear ,\nyour order left.",
  "We refunded $NaN.",
  "Details: [object Object]",
  "Run `npm test`, {{name}}.",
])("%j has a placeholder", (text) => {
  expect(checksOf({ text })).toEqual(["placeholder"]);
});

test.each([
  "Hello Ana,\\n\\nYour order left.",
  "Hello Ana,\\r\\nYour order left.\n",
  "first line\\nsecond line",
  "To do:\\n- call Bo",
  "Plan A:\\n\\nWait.",
  "It is in C:\\new\\notes, Ana.\\nThanks",
  "Hello Ana,\\n\\nYour order left.\n\n-- \nAcme",
])("%j has an escaped newline", (text) => {
  expect(checksOf({ text })).toEqual(["escaped-newline"]);
});

test.each([
  "She seems annoyed, so better to wait.\nNO_REPLY",
  "Nothing new today. NO_REPLY",
  "`NO_REPLY`",
  "**HEARTBEAT_OK**\r\n",
  "Your order left.<|im_end|>",
  "[INST] Write a refund mail [/INST] Hello",
  "<think>She may churn.</think>Hello Ana",
  "Sales rose by 4%【4:0†source】.",
])("%j has a control token", (text) => {
  expect(checksOf({ text })).toEqual(["control-token"]);
});

test.each([
  "see note [1], [2, 3] and [Smith 2019]; he wrote “teh” [sic].",
  "[EXTERNAL] Re: [PATCH v2] [ACME-12] [x] done",
  "Open [Your account](https://example.com) or [Company Name][1].",
  "C:\\new\\notes",
  "Look in C:\\Program Files\\nodejs, \\\\nas\\new, %APPDATA%\\npm, .\\node_modules or src\\notes.txt.",
  "Sign in as CORP\\nina.",
  "End each line with \\n or \\r\\n, and split on '\\n'.",
  'Use printf("done\\n"); there.',
  "The behaviour is undefined, and the result is null. Dear Ms Null, none of it is lost.",
  "Call GET /users/{name} with the set {1, 2}.",
  "Write `{{name}}` where the name goes.",
  "Try:\n```js\nsend(`Hi {{name}},\\n\\nBye <|im_end|>`)\n```\nand tell me.",
  "const greeting = `Hi ${name}`;",
  "token: ${{ secrets.TOKEN }}",
  "<Box style={{ margin }} />",
  "Set ${HOME} first.",
  "Mail from NO_REPLY@example.com bounces, and the NO_REPLY flag is set.",
])("%j passes", (text) => {
  expect(faultsOf({ text })).toEqual([]);
});

test("HTML is checked outside its styles, comments and code", () => {
  const passing = "<style>@media print{a{color:red}}</style><!-- {{old}} --><pre>Hi {{name}},\\n\\nBye</pre><s>$5</s>";
  expect(faultsOf({ html: passing })).toEqual([]);
  expect(checksOf({ html: '<a href="{{link}}">Pay</a>' })).toEqual(["placeholder"]);
  expect(checksOf({ html: "<p>Hi</p>\\n<p>Bye</p>" })).toEqual(["escaped-newline"]);
  expect(checksOf({ html: "<p>Better to wait.</p><p>NO_REPLY</p>" })).toEqual(["control-token"]);
});

test("each fault names its field, shows the spot and gives a fix", () => {
  expect(faultsOf({ subject: "Refund for {{order}}", text: "Better to wait.\nNO_REPLY" })).toEqual([
    {
      check: "placeholder",
      field: "subject",
      message: 'subject has an unfilled placeholder: "{{order}}" in "Refund for {{order}}".',
      fix: expect.stringContaining("real value"),
    },
    {
      check: "control-token",
      field: "text",
      message: expect.stringContaining('"NO_REPLY" in "Better to wait. NO_REPLY"'),
      fix: expect.stringContaining("make no draft"),
    },
  ]);
});

test.for([
  [{ text: "Hi {{customer}}, go to Settings => Billing." }, "placeholder"],
  [{ text: "Order {{id}} is under Settings => Billing." }, "placeholder"],
  [{ text: "Hello Ana,\\n\\nUse Settings => Billing." }, "escaped-newline"],
  [{ text: "note: Hi {{customer}}" }, "placeholder"],
  [{ text: "undefined" }, "placeholder"],
  [{ to: "{{name}} <ana@example.com>", text: "Hello." }, "placeholder"],
])("%j is not taken for code", ([fields, check]) => {
  expect(checksOf(fields)).toEqual([check]);
});

test("HTML that shows nothing is an empty body, and an image is not", () => {
  expect(() => checksOf({ text: null, html: "<html><body><p>&nbsp;</p></body></html>" })).toThrow(/text is empty/);
  expect(checksOf({ text: null, html: '<p><img src="https://example.com/a.png"></p>' })).toEqual([]);
});
