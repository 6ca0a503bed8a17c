const unitMs = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;

/** Reads `500ms`, `30s`, `1.5h` or `7d` as milliseconds. A bare number has no unit to go by, so it is not read. */
export function parseDuration(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/.exec(text.trim().toLowerCase());
  return match ? Math.round(Number(match[1]) * unitMs[match[2] as keyof typeof unitMs]) : undefined;
}

/** Rounds down to the largest unit that fits twice, so that 90 seconds does not read as `1m`. */
export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(unitMs).find(([, size]) => ms >= 2 * size || ms === size) ?? ["ms", 1];
  return `${Math.floor(ms / size)}${unit}`;
}
