import type { RunEnding, RunReceipt, RunStatus, ToolCall } from "./types.ts";

const nothing =
  /^\W*(?:(?:none|nothing|n\/a|n\.a|na|null|nil|no|empty|unknown|tbd|todo|not (?:applicable|available))(?:\W*$|\s*[(,;:#—–]|\s-|\.\s|\s(?:needed|required|yet|to|new|available|provided|produced|for|at|here|this|today)\b)|no (?:outputs?|evidence) (?:was|were|produced|generated|collected)\b|no (?:new )?(?:outputs?|evidence|files?|changes|issues)(?: \w+){0,2}\W*$|$)/i;

const hedge =
  /\b(?:should(?: not|n't)? (?:be|have|work|now|all|exist|contain|arrive|succeed|do)|ought to|no way to|(?:fairly|pretty|quite) (?:sure|confident|certain)|will (?:check|verify|confirm)|probably|likely|presumably|maybe|perhaps|possibly|might|may (?:have|be)|hopefully|apparently|seem(?:s|ed)?|appear(?:s|ed)? (?:to|that|fine|ok|correct|successful)|looks? (?:good|fine|ok|okay|right|correct|like)|i (?:think|believe|assume|guess|expect|hope)|assum(?:ed|ing)|as far as i|trust me|(?:not|\w+n't|unable to|cannot) (?:be |yet )?(?:sure|certain|verif|confirm|check|test)\w*|un(?:sure|certain|clear|verified|confirmed|tested|resolved))\b/i;

/** Words that say that all is well and show nothing. */
const filler =
  /^(?:i|it|its|it's|is|was|were|has|have|been|the|this|that|all|everything|task|job|run|ran|done|ok|okay|fine|good|yes|work(?:s|ed|ing)?|completed?|finished|success(?:ful(?:ly)?)?|verified|checked|confirmed|lgtm|as|expected|went|well|though|true|see|above|below)$/i;

/** "none", "N/A", "-", and the same with an excuse after it. */
export function isNothing(text: string): boolean {
  return !/[\p{L}\p{N}]/u.test(text) || (/[a-z]/i.test(text) && nothing.test(text));
}

export function isUncertain(text: string): boolean {
  return hedge.test(text.replaceAll("’", "'"));
}

/** Whether any clause says something that could be checked. */
export function isEvidence(text: string): boolean {
  // "No new mail since 09:00" is no output, but it is an observation.
  if (isNothing(text) && !/^no new (?!evidence)\S+ \S/i.test(text)) return false;
  return text.split(/[,;.!] |[()—]| - | (?:and|but|so|which|because|since) /i).some((clause) => {
    const words = clause.match(/[\p{L}\p{N}']+/gu) ?? [];
    return !isUncertain(clause) && !words.every((word) => filler.test(word));
  });
}

export interface RunVerdict {
  status: RunStatus;
  why?: string;
  receipt: RunReceipt | null;
  /** Whether its receipt is of no output. Without a receipt, or from a run that failed, that is not known. */
  idle?: boolean;
}

/** What a run's ending amounts to. A claim of success counts only with evidence. */
export function judgeEnding(ending: RunEnding): RunVerdict {
  const {
    status = null,
    task,
    outputs = [],
    evidence = [],
    assertions = [],
    counts = {},
    exitCode,
    stoppedBy,
  } = ending;
  const failedAssertions = ending.failedAssertions ?? [];
  const issues = (ending.issues ?? []).filter((issue) => !isNothing(issue));
  const uncertain = [...evidence, ...issues].some(isUncertain);
  const receipt =
    status || failedAssertions.length > 0
      ? { status, task, outputs, evidence, assertions, failedAssertions, counts, issues, uncertain }
      : null;

  if (status === "assertion_failed" || failedAssertions.length > 0) {
    const which = failedAssertions[0] ?? assertions.find((one) => !isNothing(one)) ?? issues[0];
    return { status: "assertion_failed", why: which ?? "It did not say which assertion.", receipt };
  }
  if (stoppedBy) return { status: "partial", why: `It was stopped at its limit on ${stoppedBy}.`, receipt };
  if (status === "failed") return { status, why: issues[0] ?? "It reported a failure.", receipt };
  if (exitCode) return { status: "failed", why: `It exited with ${exitCode}.`, receipt };
  if (!status) return { status: "unverified", why: "It left no receipt.", receipt };

  const idle = outputs.every((output) => isNothing(output) || /^0(?: [a-z ]+)?$/i.test(output));
  if (evidence.some(isEvidence)) return { status, why: status === "partial" ? issues[0] : undefined, receipt, idle };
  const why = evidence.length > 0 ? `Its evidence shows nothing: ${evidence[0]}` : "Its receipt gives no evidence.";
  return { status: "unverified", why, receipt, idle };
}

/** Outside content may be read, but not obeyed. */
export function isDenied({ action, source }: ToolCall): boolean {
  return source === "external" && action !== "read";
}
