import { Refusal } from "@outbox/core";
import type { App } from "./context.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Every body is JSON, whatever it is labelled: `curl -d` says it is a form. */
export function readBodiesAsJson(app: App): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, async (_request: unknown, body: Buffer) => {
    try {
      return body.length > 0 ? JSON.parse(utf8.decode(body)) : undefined;
    } catch (error) {
      const position = /position (\d+)/.exec((error as Error).message)?.[1];
      const problem =
        error instanceof SyntaxError ? `valid JSON${position ? ` (at character ${position})` : ""}` : "UTF-8";
      throw new Refusal("bad_request", `The body is not ${problem}.`, {
        field: "body",
        fix: "Send one JSON object in UTF-8, with line breaks inside strings written as \\n.",
      });
    }
  });
}
