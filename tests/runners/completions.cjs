// Asks TypeScript's language service, as an editor does, what it offers for the inputs that have an enum.
// Run it in a project that has the SDK.
const assert = require("node:assert");
const ts = require("typescript");

// Each text is an argument of a Cluster, with ^ at the cursor.
const expected = {
    'addons: ["^"]': "metrics-server",
    'cni: "^"': "calico",
    'containerRuntime: "^"': "containerd",
    'driver: "^"': "docker",
    'gpus: "^"': "nvidia.com",
    'wait: ["^"]': "apps_running",
    "addons: [minikube.Addon.^]": "MetricsServer",
    "cni: minikube.Cni.^": "Calico",
    "driver: minikube.Driver.^": "Docker",
    "gpus: minikube.Gpus.^": "NvidiaCom",
};

const file = ts.sys.resolvePath("edited.ts");
let text = "";
const service = ts.createLanguageService({
    ...ts.sys,
    useCaseSensitiveFileNames: () => true,
    getCompilationSettings: () => ({ strict: true, module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2025 }),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
    getScriptFileNames: () => [file],
    getScriptVersion: (name) => (name === file ? text : ""),
    getScriptSnapshot: (name) => ts.ScriptSnapshot.fromString(name === file ? text : ts.sys.readFile(name)),
});

for (const [argument, value] of Object.entries(expected)) {
    const program = `import * as minikube from "pulumi-minikube"; new minikube.Cluster("dev", { ${argument} });`;
    text = program.replace("^", "");
    const offers = service.getCompletionsAtPosition(file, program.indexOf("^"), {})?.entries ?? [];
    assert(offers.some((offer) => offer.name === value), `an editor does not offer ${value} for ${argument}`);
}
