export { type Cluster, destroyCluster, startCluster } from "./cluster.ts";
export { ClusterError } from "./cluster-error.ts";
export type { ClusterOptions, StopMode } from "./options.ts";
export { findProgram, findRedisServer } from "./programs/index.ts";
export { clientProgram } from "./programs/postgres.ts";
