// The shop's API as a process on your machine, for a debugger. It reaches the database through a Forward.
const { once } = require("node:events");
const http = require("node:http");
const { text } = require("node:stream/consumers");

const { PORT = "3100", DB_HOST, DB_PORT } = process.env;

/**
 * Passes the query on to the database, and returns its rows as a list.
 * @param {string} query
 * @returns {Promise<string>}
 */
async function listRows(query) {
    // The database's small server ends its headers without a carriage return, which Node.js refuses by default.
    const request = http.get({ host: DB_HOST, port: DB_PORT, path: `/?${query}`, insecureHTTPParser: true });
    const [answer] = await once(request, "response");
    const rows = await text(answer);
    return rows.replace(/^(?=.)/gm, "* ");
}

const server = http.createServer(async (request, response) => {
    const query = request.url.split("?")[1] ?? "";
    try {
        response.end(await listRows(query));
    } catch (error) {
        response.writeHead(502).end(`The database does not answer: ${error}\n`);
    }
});
server.listen(Number(PORT), "localhost", () => console.log(`Listening on localhost:${PORT}`));
