export async function agrees(question: string): Promise<boolean> {
  const terminal = (await import("node:readline/promises")).createInterface(process.stdin, process.stdout);
  // Ctrl-C and Ctrl-D reject the question.
  const answer = await terminal.question(question).catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
