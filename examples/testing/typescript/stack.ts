// What a test file needs of the stack that run.ts has created.
import { execFileSync } from "node:child_process";

if (!process.env.STACK_OUTPUTS) {
    throw new Error("There is no stack. Run the tests with `npm test`");
}
export const outputs: Record<"url" | "caFile" | "clusterId" | "seed", string> = JSON.parse(process.env.STACK_OUTPUTS);

// The releases of Pulumi that have --stateless need it.
const stateless = execFileSync("pulumi", ["do", "--help"]).includes("--stateless") ? ["--stateless"] : [];

/** Puts the seed data back. */
export function reset(): void {
    const inputs = ["--cluster-id", outputs.clusterId, "--path", outputs.seed];
    execFileSync("pulumi", ["do", "minikube:index:Restore", "create", "--yes", ...stateless, ...inputs], {
        stdio: "pipe",
    });
}
