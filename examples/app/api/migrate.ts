// Applies the files in migrations/ that the database has not had yet, in the order of their names.
import { readdir, readFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import pg from "pg";

/** PostgreSQL's codes for a wrong user, a wrong password and a missing database. Another try would not help. */
const LASTING_ERRORS = new Set(["28000", "28P01", "3D000"]);

/**
 * Connects to the database, and gives it a minute to come up. In a restored cluster it may be restarting. Without a
 * timeout, a connection that went to its old pod would hang for two minutes.
 */
async function connect(): Promise<pg.Client> {
    const deadline = Date.now() + 60_000;
    while (true) {
        const client = new pg.Client({ connectionTimeoutMillis: 2000 });
        try {
            await client.connect();
            return client;
        } catch (error) {
            const isRefused = error instanceof pg.DatabaseError && LASTING_ERRORS.has(error.code ?? "");
            if (isRefused || Date.now() > deadline) {
                throw error;
            }
            await setTimeout(200);
        }
    }
}

const folder = new URL("migrations/", import.meta.url);
const files = (await readdir(folder)).filter((name) => name.endsWith(".sql")).sort();

const client = await connect();

// With one transaction, a migration that fails leaves the database as it was.
await client.query("BEGIN");
await client.query("CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)");
for (const name of files) {
    const recorded = await client.query("INSERT INTO migrations VALUES ($1) ON CONFLICT DO NOTHING", [name]);
    if (recorded.rowCount === 1) {
        console.log(`Applying ${name}`);
        await client.query(await readFile(new URL(name, folder), "utf8"));
    }
}
await client.query("COMMIT");
await client.end();
