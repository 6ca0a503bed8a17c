/** The private cluster cannot run as things stand. The message names the remedy and holds no secret. */
export class ClusterError extends Error {
  override readonly name = "ClusterError";
}
