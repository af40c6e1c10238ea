// Applies the files in migrations/ that the database has not had yet, in the order of their names.
import { readdir, readFile } from "node:fs/promises";
import pg from "pg";

const folder = new URL("migrations/", import.meta.url);
const files = (await readdir(folder)).filter((name) => name.endsWith(".sql")).sort();

const client = new pg.Client();
await client.connect();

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
