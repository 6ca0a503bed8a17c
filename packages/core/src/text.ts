const controlsAndLoneSurrogates = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu;

/** Makes outside text safe to store, log or show on one line, in at most `limit` characters. */
export function oneLine(text: string, limit = 500): string {
  const clipped = text.length > limit ? `${text.slice(0, limit - 1)}…` : text;
  return clipped.replace(controlsAndLoneSurrogates, " ").trim();
}

/** An error's own words and none of its properties: HTTP clients keep credentials in those. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return oneLine(String(error));
  // A connection that failed on every address is an AggregateError with no message.
  return oneLine(error.message || String((error as { code?: unknown }).code ?? error.name));
}
