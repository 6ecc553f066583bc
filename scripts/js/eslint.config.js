// Copied to build/, where its imports are installed. Paths are from the top of the project.
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  ...[...typescript.configs.strictTypeChecked, ...typescript.configs.stylisticTypeChecked].map(
    (config) => ({ ...config, files: ["{client,docs}/**/*.{ts,tsx}"] }),
  ),
  {
    files: ["{client,docs}/**/*.{ts,tsx}"],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: process.cwd() } },
  },
  {
    files: ["client/debugger/**"],
    rules: {
      // A user interface is full of one-line event handlers, and of numbers in text.
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
];
