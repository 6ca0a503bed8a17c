export { watchOnce } from "./once.ts";
export { postTestAlarm } from "./test-alarm.ts";
export { startWatchdog } from "./watchdog.ts";
