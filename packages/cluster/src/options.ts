export interface ClusterOptions {
  /** Holds the data, the password, the port and the server's log. Created if missing. */
  dir: string;
  /** False turns fsync off, so that a power cut can corrupt the cluster. For tests only. Default true. */
  durable?: boolean;
  /** Listen on this port or fail. Default: the port of the last start if it is free, otherwise any free one. */
  port?: number;
  /** Default 200. */
  maxConnections?: number;
}

/** `fast` ends all sessions and writes a checkpoint. `immediate` acts as a crash: the next start replays the WAL. */
export type StopMode = "fast" | "immediate";
