/** A browser has no process. */
const own = (globalThis as { process?: { env: Record<string, string | undefined>; cwd(): string } }).process;

export function setting(name: string): string | undefined {
  return own?.env[name]?.trim() || undefined;
}

export function workingFolder(): string | undefined {
  return own?.cwd();
}
