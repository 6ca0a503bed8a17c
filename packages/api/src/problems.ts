import { STATUS_CODES } from "node:http";
import { describeError, oneLine, type Problem, Refusal, refusalStatus } from "@outbox/core";
import { isUnavailable } from "@outbox/db";
import type { FastifyError, FastifyReply, FastifySchemaCompiler } from "fastify";
import type { z } from "zod";
import type { ApiContext, App } from "./context.ts";

export const bodyLimitMb = 20;

export function toProblem({ code, message, details }: Refusal, sandbox: boolean): Problem {
  return { ...heading(refusalStatus[code], sandbox), code, detail: message, ...details };
}

function heading(status: number, sandbox: boolean): Pick<Problem, "type" | "title" | "status" | "sandbox"> {
  return { type: "about:blank", title: STATUS_CODES[status] ?? "Error", status, ...(sandbox && { sandbox }) };
}

export function sendProblem(reply: FastifyReply, problem: Problem): FastifyReply {
  if (problem.status === 401) reply.header("www-authenticate", "Bearer");
  if (problem.status === 503) reply.header("retry-after", "1");
  return reply.code(problem.status).type("application/problem+json").send(JSON.stringify(problem));
}

/** Checks a part of a request against its zod schema, and names the first field that is wrong. */
export const validateWithZod: FastifySchemaCompiler<z.ZodType> =
  ({ schema }) =>
  (data: unknown) => {
    // A POST with no body is the same as one with no options.
    const result = schema.safeParse(data ?? {});
    if (result.success) return { value: result.data };
    const [issue] = result.error.issues;
    const field = oneLine(
      issue?.code === "unrecognized_keys" ? issue.keys.join(", ") : issue?.path.join(".") || "body",
      100,
    );
    const fix =
      issue?.code === "unrecognized_keys" ? "Leave it out." : "Correct it. /openapi.json describes each route.";
    return { error: new Refusal("invalid", `${field}: ${oneLine(issue?.message ?? "")}`, { field, fix }) };
  };

export function answerErrorsAsProblems(app: App, { installation: { sandbox }, log }: ApiContext): void {
  app.setNotFoundHandler((request) => {
    throw new Refusal(
      "not_found",
      `There is no route ${request.method} ${oneLine(request.url.split("?")[0] ?? "", 100)}.`,
      {
        fix: "/openapi.json lists the routes.",
      },
    );
  });
  app.setErrorHandler((error: FastifyError, request, reply) => {
    const refusal = asRefusal(error);
    if (refusal) return sendProblem(reply, toProblem(refusal, sandbox));
    log.error({ route: request.routeOptions.url, error: describeError(error) }, "request failed");
    return sendProblem(reply, {
      ...heading(500, sandbox),
      code: "internal",
      detail: "The API failed. Its log says why.",
    });
  });
}

export function asRefusal(error: FastifyError): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error.statusCode === 413) {
    return new Refusal("too_large", `The request is over ${bodyLimitMb} MB.`, {
      field: "body",
      fix: "A mail may be 10 MB. Send a link to a larger file, or split a batch.",
    });
  }
  if (error.statusCode && error.statusCode < 500) return new Refusal("bad_request", describeError(error));
  if (!isUnavailable(error)) return undefined;
  return new Refusal("unavailable", "The database is not answering, so the request may or may not have taken effect.", {
    fix: "Repeat the same request. A repeated draft is not sent twice.",
  });
}
