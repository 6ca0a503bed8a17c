export { type RunningApi, startApi } from "./api.ts";
