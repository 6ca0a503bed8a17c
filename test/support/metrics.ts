/** Each sample of a /metrics answer, by its name and labels as written. */
export function samplesIn(text) {
  return Object.fromEntries([...text.matchAll(/^(\w.*) (\S+)$/gm)].map(([, series, value]) => [series, Number(value)]));
}
