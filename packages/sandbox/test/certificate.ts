import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A self-signed certificate for 127.0.0.1 and localhost, good for a day. Clients trust it by taking `cert` as a CA. */
export function makeCertificate(): { key: string; cert: string } {
  const directory = mkdtempSync(join(tmpdir(), "outbox-certificate-"));
  const request = [
    "req -x509 -days 1 -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1,DNS:localhost",
    "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem",
  ];
  try {
    execFileSync("openssl", request.join(" ").split(" "), { cwd: directory, stdio: "pipe" });
    const read = (name: string): string => readFileSync(join(directory, name), "utf8");
    return { key: read("key.pem"), cert: read("cert.pem") };
  } finally {
    rmSync(directory, { recursive: true });
  }
}
