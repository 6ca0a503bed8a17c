import { BlockList, isIP, isIPv6 } from "node:net";
import type { ApiSettings } from "@outbox/core";
import type { FastifyRequest } from "fastify";

export type AddressFinder = (request: Pick<FastifyRequest, "ip" | "headers">) => string;

const family = (address: string): "ipv4" | "ipv6" => (isIPv6(address) ? "ipv6" : "ipv4");

/** Where a proxy of one's own can be: this host, a container's network, or the private network. */
const nearby = new BlockList();
for (const subnet of ["127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "::1/128", "fc00::/7"]) {
  const [network, prefix] = subnet.split("/") as [string, string];
  nearby.addSubnet(network, Number(prefix), family(network));
}

/**
 * Whom a request without a token is counted against. The API speaks no TLS, so a public URL with HTTPS means a proxy.
 * Everyone would share its address, and one stranger could use up the allowance for all pings.
 * Not fastify's `trustProxy`, which would also let a header choose the host name that the browser guard checks.
 */
export function addressFinder({ publicUrl }: Pick<ApiSettings, "publicUrl">): AddressFinder {
  if (!publicUrl?.startsWith("https:")) return ({ ip }) => ip;
  return ({ ip, headers }) => {
    // The last entry is the proxy's own word. Any before it came from the caller.
    const forwarded = String(headers["x-forwarded-for"]).split(",").at(-1)?.trim() ?? "";
    return isIP(forwarded) && isIP(ip) && nearby.check(ip, family(ip)) ? forwarded : ip;
  };
}
