import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "tmp/", "pkg/", "vendor/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "max-len": ["error", 120],
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      quotes: ["error", "double", { avoidEscape: true }],
      semi: "error",
      // A profile's text must never be parsed as markup.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
  { files: ["crates/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["crates/**"], languageOptions: { globals: { ...globals.browser, ...globals.node } } },
];
