type LogMethod = (fields: Record<string, unknown>, message: string) => void;

/** The part of pino that services use. Pass errors through `describeError`, never whole. */
export interface Log {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
}
