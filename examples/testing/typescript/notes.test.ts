import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { fetch } from "undici";
import { localClient } from "./client";
import { outputs, reset } from "./stack";

const dispatcher = localClient(outputs.caFile);
beforeEach(reset);

// Each test sees only the seed and its own note, whatever ran before it.
for (const note of ["first", "second"]) {
    test(`adds the ${note} note`, async () => {
        const response = await fetch(outputs.url, { dispatcher, method: "POST", body: note });
        assert.equal(await response.text(), `seed\n${note}\n`);
    });
}
