// The shop's API as a process on your machine, for a debugger. It reaches the database through a Forward.
const http = require("node:http");

const { PORT = "3100", DB_HOST, DB_PORT } = process.env;

/**
 * Passes the query on to the database, and returns its rows as a list.
 * @param {string} query
 * @returns {Promise<string>}
 */
async function listRows(query) {
    const answer = await globalThis.fetch(`http://${DB_HOST}:${DB_PORT}/?${query}`);
    const rows = await answer.text();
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
