// The shop's API. The variables PGHOST, PGUSER and PGPASSWORD say how to reach its database.
import { createServer, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import pg from "pg";

interface Answer {
    status: number;
    body: unknown;
}

const pool = new pg.Pool({ connectionTimeoutMillis: 2000 });
// A reset restarts the database. Without this listener, the loss of an idle connection would end the process.
pool.on("error", (error) => console.error(`Lost a connection: ${error.message}`));

async function addProduct(request: IncomingMessage): Promise<Answer> {
    const product = (await json(request).catch(() => null)) as { name?: unknown } | null;
    if (typeof product?.name !== "string") {
        return { status: 400, body: { error: 'Send JSON such as {"name": "plums"}' } };
    }
    const added = await pool.query("INSERT INTO products (name) VALUES ($1) RETURNING *", [product.name]);
    return { status: 201, body: added.rows[0] };
}

async function route(request: IncomingMessage): Promise<Answer> {
    switch (`${request.method} ${request.url}`) {
        case "GET /health":
            await pool.query("SELECT 1");
            return { status: 200, body: "ok" };
        case "GET /products":
            return { status: 200, body: (await pool.query("SELECT * FROM products ORDER BY id")).rows };
        case "POST /products":
            return addProduct(request);
        default:
            return { status: 404, body: { error: "Not found" } };
    }
}

const server = createServer(async (request, response) => {
    const answer = await route(request).catch((error: unknown): Answer => {
        console.error(error);
        return { status: 500, body: { error: "The request failed" } };
    });
    response.writeHead(answer.status, { "content-type": "application/json" });
    response.end(JSON.stringify(answer.body));
});
server.listen(3000);

// A container's first process ignores SIGTERM unless it handles it, and each rollout or save would wait 30 seconds.
process.on("SIGTERM", () => server.close(() => process.exit()));
