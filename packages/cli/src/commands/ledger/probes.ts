import type { Command } from "commander";
import type { ProbeOptions } from "../../probes/probe.ts";
import type { StripeOptions } from "../../probes/stripe.ts";
import { define, duration, repeated, run } from "../define.ts";
import { inLocalZone, withSchedule } from "./options.ts";

export function addProbeCommands(program: Command): void {
  const filesExample = 'probe files "/etc/nginx/**" --name nginx --every 1h';
  const probe = define(
    program,
    "probe",
    "Check something where it is, and report as a run; exits 1 on a finding",
    filesExample,
  );
  const add = (usage: string, description: string, example: string): Command =>
    withSchedule(
      define(probe, usage, description, example).option(
        "--name <task>",
        "its name (default: one made from what it checks)",
      ),
    );

  add("files <glob...>", "Report changed, missing and new files. Quote each glob", filesExample)
    .option("--accept", "take the files as they are now as the baseline")
    .action(
      run(async (context, globs: string[], options: ProbeOptions & { accept?: boolean }) =>
        (await import("../../probes/files.ts")).probeFiles(context, globs, inLocalZone(options)),
      ),
    );

  add(
    "stripe",
    "Check payment links, and report recent charges. It reads STRIPE_API_KEY",
    'probe stripe --link plink_123 --product "Field Guide" --price "49.00 USD"',
  )
    .requiredOption(
      "--link <link>",
      "a payment link's id or URL; repeat all three flags for each link, or each item of one",
      repeated,
    )
    .requiredOption("--product <product>", "the id or name of what it sells", repeated)
    .requiredOption("--price <price>", 'a price\'s id, or an amount such as "49.00 USD"', repeated)
    .option("--since <duration>", "how far back to read charges (default: 24h)", duration)
    .action(
      run(async (context, options: StripeOptions) =>
        (await import("../../probes/stripe.ts")).probeStripe(context, inLocalZone(options)),
      ),
    );
}
