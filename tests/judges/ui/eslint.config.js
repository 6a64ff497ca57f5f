// The patterns are relative to the repository's root, where `npm run lint` runs.

import js from "@eslint/js";
import globals from "globals";

const parsesHtml = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
      "max-lines": ["error", 400],
    },
  },
  {
    files: ["memory/ui/page/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-eval": "error",
      "no-restricted-properties": [
        "error",
        ...parsesHtml.map((property) => ({ property, message: "A memory's text must stay text." })),
      ],
    },
  },
  // The tests also hand functions to the browser.
  {
    files: ["tests/judges/ui/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
