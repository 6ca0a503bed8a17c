export { default } from "../../test/support/vitest-config.ts";
