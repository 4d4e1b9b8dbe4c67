# These run the `lariat` that is on the PATH.
- id: lariat-lint
  name: lariat lint
  description: Find mistakes in Wrangler recipes.
  entry: lariat lint
  language: system
  files: \.recipe$
- id: lariat-fmt
  name: lariat fmt
  description: Rewrite Wrangler recipes in one spelling.
  entry: lariat fmt
  language: system
  files: \.recipe$
