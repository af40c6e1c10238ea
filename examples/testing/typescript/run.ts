// Runs the tests on one new stack of the Pulumi project in the folder above, and then destroys that stack.
// node:test gives each test file a process, and kills those on Ctrl-C, so a hook in a test file could do neither.
import { execFileSync, type ExecFileSyncOptions } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

// The state is in a temporary folder, so the stack needs no login and meets no other stack.
const state = mkdtempSync(join(tmpdir(), "test-stack-"));
const name = `test-${randomBytes(4).toString("hex")}`;
const env = {
    ...process.env,
    PULUMI_BACKEND_URL: `file://${state}`,
    PULUMI_CONFIG_PASSPHRASE: "test",
    PULUMI_STACK: name,
};

function pulumi(args: string[], stdio: ExecFileSyncOptions["stdio"] = "inherit"): string {
    const project = join(__dirname, "..", "..");
    return execFileSync("pulumi", ["--non-interactive", ...args], { cwd: project, env, stdio, encoding: "utf8" });
}

/** Destroys and removes the stack. Ctrl-C cancels a destroy too, so one that fails is run again. */
function destroy(): void {
    const args = ["destroy", "--yes", "--skip-preview", "--remove"];
    try {
        pulumi(args);
    } catch {
        pulumi(["cancel", "--yes"]); // removes the stack's lock
        pulumi(args);
    }
}

// Ctrl-C reaches Pulumi or the tests too, and ends them. This process must live on to destroy the stack.
process.on("SIGINT", () => undefined);

pulumi(["stack", "init", name, "--no-select"]);
try {
    pulumi(["up", "--yes", "--skip-preview"]);
    const outputs = pulumi(["stack", "output", "--json"], "pipe");

    // The files run one at a time, because they share the data.
    execFileSync(process.execPath, ["--test", "--test-concurrency=1"], {
        cwd: __dirname,
        env: { ...process.env, STACK_OUTPUTS: outputs },
        stdio: "inherit",
    });
} catch (error) {
    console.error(String(error));
    process.exitCode = 1;
} finally {
    destroy();
    rmSync(state, { recursive: true });
}
