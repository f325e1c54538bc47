# Runs the suite on each pull request, and fails unless the release passes and is no worse than the baseline.
# Copy it to .github/workflows/. It expects mcpcert.yaml, suite.yaml and ./my-agent in the repository.
name: Certify the agent

# Never pull_request_target: this job runs the pull request's code.
on: pull_request

permissions:
  contents: read

concurrency:
  group: certify-${{ github.ref }}
  cancel-in-progress: true

env:
  MCPCERT_MODULE: github.com/mcpcert/mcpcert/cmd/mcpcert@latest # pin a version

jobs:
  certify:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      # From the target branch, so that a pull request cannot pass by changing its own baseline.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: .base
          sparse-checkout: baseline.json
          sparse-checkout-cone-mode: false
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false

      - name: Install mcpcert
        run: go install "$MCPCERT_MODULE"

      # Build your agent and its servers here.

      - name: Run the suite
        env:
          MODEL_KEY: ${{ secrets.MODEL_KEY }} # whatever your agent needs; a fork's pull request gets no secret
        run: |
          if [ -f .base/baseline.json ]; then
            export MCPCERT_BASELINE=.base/baseline.json
          else
            echo "::warning::The target branch has no baseline.json. Commit certificate.json of a good run as that."
          fi
          mcpcert run --agent support --release "$GITHUB_SHA" --suite suite.yaml --trials 3 \
            --report reports/summary.md --report reports/junit.xml \
            --report reports/report.html --report reports/certificate.json \
            -- ./my-agent '{mcp_config}' '{prompt}'

      - name: Write the summary
        if: ${{ !cancelled() && hashFiles('reports/summary.md') != '' }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"

      # The HTML report quotes runs, and whoever can read the repository can download it.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: certificate
          path: reports/
          retention-days: 14
