import js from "@eslint/js";
import globals from "globals";

// Some of the driver's functions run in the page.
export default [js.configs.recommended, { languageOptions: { globals: { ...globals.node, ...globals.browser } } }];
