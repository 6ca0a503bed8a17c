import { expect, test } from "vitest";
import { addressFinder } from "../src/client-address.ts";

const proxied = "https://outbox.example.com";

test.for([
  [proxied, "127.0.0.1", "203.0.113.7", "203.0.113.7"],
  [proxied, "::ffff:172.18.0.1", "2001:db8::7", "2001:db8::7"],
  [proxied, "::1", "198.51.100.1, 203.0.113.7", "203.0.113.7"],
  [proxied, "127.0.0.1", undefined, "127.0.0.1"],
  [proxied, "127.0.0.1", "operator:1", "127.0.0.1"],
  [proxied, "198.51.100.1", "203.0.113.7", "198.51.100.1"],
  ["http://outbox.lan", "127.0.0.1", "203.0.113.7", "127.0.0.1"],
  [undefined, "127.0.0.1", "203.0.113.7", "127.0.0.1"],
])("at %s, a request from %s for %s counts against %s", ([publicUrl, ip, forwarded, counted]) => {
  expect(addressFinder({ publicUrl })({ ip, headers: { "x-forwarded-for": forwarded } })).toBe(counted);
});
