import { sourcesFor } from "./sources.mjs";

/** Tries each source that this machine offers until the program can be found. */
export function installProgram(program, search) {
  const isInstalled = () => (program.find ? program.find(search) : search.findProgram(program.executable));
  if (isInstalled()) return;
  for (const { description, install } of sourcesFor(program, search)) {
    console.error(`Installing ${program.title} ${description}.`);
    try {
      install();
      if (isInstalled()) return;
      console.error(`That gave no usable ${program.title}.`);
    } catch (error) {
      console.error(error.message);
    }
  }
  throw new Error(
    `${program.title} could not be installed. Install it, then run this again:\n${search.installCommands(program)}`,
  );
}
