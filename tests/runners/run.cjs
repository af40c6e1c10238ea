// Runs a compiled example as an inline program: node run.cjs up|preview|destroy STACK [WORKDIR], in its folder.
const { createRequire } = require("node:module");
const path = require("node:path");

const fromExample = createRequire(path.resolve("package.json"));
const { LocalWorkspace } = fromExample("@pulumi/pulumi/automation");

async function main(operation, stackName, workDir = process.cwd()) {
    const program = async () => fromExample("./bin/index.js");
    const stack = await LocalWorkspace.selectStack(
        { stackName, projectName: fromExample("./package.json").name, program },
        { workDir },
    );
    const result = await stack[operation]();
    console.log(JSON.stringify(result.changeSummary ?? result.summary.resourceChanges));
}

main(...process.argv.slice(2)).catch((error) => {
    console.error(error);
    process.exit(1);
});
