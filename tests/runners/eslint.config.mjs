import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
    { ignores: ["**/bin", "**/venv"] },
    js.configs.recommended,
    ...typescript.configs.strict.map((config) => ({ ...config, files: ["**/*.ts"] })),
    { files: ["**/*.cjs"], languageOptions: { globals: { console: "readonly", process: "readonly" } } },
];
