# Certifies every release that was seen in the last day, and fails unless all pass.
# Copy it to .github/workflows/. It expects mcpcert.yaml and its suites in the repository, and a secret MCPCERT_STORE
# with the URL of a ClickHouse that the runner can reach.
name: Certify nightly

on:
  schedule:
    - cron: "17 2 * * *" # UTC; off the hour, when GitHub is busiest
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: certify-nightly

env:
  MCPCERT_MODULE: github.com/mcpcert/mcpcert/cmd/mcpcert@latest # pin a version

jobs:
  nightly:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false

      - name: Install mcpcert
        run: go install "$MCPCERT_MODULE"

      - name: Certify
        env:
          MCPCERT_STORE: ${{ secrets.MCPCERT_STORE }}
        run: |
          : "${MCPCERT_STORE:?Set the secret MCPCERT_STORE}"
          mcpcert nightly --out reports

      - name: Write the summary
        if: ${{ !cancelled() && hashFiles('reports/**/*.md') != '' }}
        run: find reports -name '*.md' -print0 | sort -z | xargs -0 awk 'FNR == 1 { print "" } 1' >> "$GITHUB_STEP_SUMMARY"

      # The HTML reports quote production runs, and whoever can read the repository can download them.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: nightly
          path: reports/
          retention-days: 14
