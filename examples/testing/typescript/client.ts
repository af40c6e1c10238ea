import { readFileSync } from "node:fs";
import { Agent, buildConnector } from "undici";

/** Connects to this machine whatever the URL's host is, and checks the certificate against that host. */
export function localClient(caFile: string): Agent {
    const connect = buildConnector({ ca: readFileSync(caFile) });
    return new Agent({
        connect: (target, done) => connect({ ...target, hostname: "127.0.0.1", servername: target.hostname }, done),
    });
}
