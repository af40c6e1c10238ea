// snippets.cjs ROOT: writes the schema's examples and the manual's TypeScript into the installed templates, so that
// they can be compiled there. Run it in the folder that prepare-examples has filled.
const fs = require("node:fs");
const path = require("node:path");

const root = process.argv[2];

// The manual's pages whose TypeScript must compile.
const pages = [
    "../README",
    "addons",
    "claims",
    "daily-development",
    "debugging",
    "files",
    "images",
    "ingress",
    "lifecycle",
    "machines",
    "mounts",
    "node-pools",
    "private-registries",
    "registry",
    "replacement",
    "services",
    "snapshots",
    "tutorial",
];

// What a snippet of the manual may use without declaring it.
const givens = {
    pulumi: 'import * as pulumi from "@pulumi/pulumi";',
    kubernetes: 'import * as kubernetes from "@pulumi/kubernetes";',
    minikube: 'import * as minikube from "pulumi-minikube";',
    cluster: "declare const cluster: minikube.Cluster;",
    edge: "declare const edge: minikube.IngressController;",
    onCluster: "declare const onCluster: pulumi.CustomResourceOptions;",
    forward: "declare const forward: minikube.Forward;",
    greeter: "declare const greeter: minikube.Image;",
    reset: "declare const reset: minikube.Restore;",
    service: "declare const service: kubernetes.core.v1.Service;",
    apiService: "declare const apiService: kubernetes.core.v1.Service;",
    dbService: "declare const dbService: kubernetes.core.v1.Service;",
    database: "declare const database: kubernetes.apps.v1.StatefulSet;",
    seedJob: "declare const seedJob: kubernetes.batch.v1.Job;",
    workloads: "declare const workloads: pulumi.Resource[];",
    schemaVersion: "declare const schemaVersion: string;",
};

const fileOf = {
    typescript: (name) => `typescript/snippets/${name}.ts`,
    python: (name) => `python/snippets/example_${name}.py`,
    go: (name) => `go/snippets/${name}/main.go`,
};

function codeBlocks(markdown, language) {
    const pattern = new RegExp("^```(?:" + language + ")\\n(.*?)^```", "gms");
    return [...markdown.matchAll(pattern)].map((match) => match[1]);
}

function write(file, code) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, code);
}

function withGivens(code) {
    const missing = Object.keys(givens).filter((name) => !new RegExp(`(const|as) ${name}\\b`).test(code));
    return code + missing.map((name) => givens[name] + "\n").join("");
}

const schema = JSON.parse(fs.readFileSync(path.join(root, "schema.json"), "utf8"));
for (const language of Object.keys(fileOf)) {
    fs.rmSync(path.join(language, "snippets"), { recursive: true, force: true });
    for (const [token, { description }] of Object.entries({ ...schema.resources, ...schema.functions })) {
        const name = token.split(":").pop();
        codeBlocks(description, language).forEach((code, i) => write(fileOf[language](`${name}_${i + 1}`), code));
    }
}

for (const page of pages) {
    const markdown = fs.readFileSync(path.join(root, "docs", `${page}.md`), "utf8");
    codeBlocks(markdown, "typescript|ts").forEach((code, i) => {
        write(fileOf.typescript(`manual_${path.basename(page)}_${i + 1}`), withGivens(code));
    });
}
