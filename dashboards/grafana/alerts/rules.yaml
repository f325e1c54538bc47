# Prometheus alert rules for mcpcert's proxies. The limits are a certificate's defaults: change them with your thresholds.
groups:
  - name: mcpcert-calls
    rules:
      # Fewer than 20 calls say too little to wake anyone.
      - alert: McpcertErrorRateHigh
        expr: |
          sum by (agent, release) (rate(mcpcert_tool_errors_total[5m]))
            / sum by (agent, release) (rate(mcpcert_tool_calls_total[5m])) > 0.05
          and sum by (agent, release) (increase(mcpcert_tool_calls_total[5m])) >= 20
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.agent }} {{ $labels.release }}: {{ $value | humanizePercentage }} of tool calls fail"
          description: The limit is 5%. The Live dashboard shows which tools fail, and Runs shows the errors.

      - alert: McpcertLatencyHigh
        expr: |
          histogram_quantile(0.95,
            sum by (agent, release, server, le) (rate(mcp_client_operation_duration_seconds_bucket[5m]))) > 10
          and sum by (agent, release, server) (increase(mcpcert_tool_calls_total[5m])) >= 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.agent }} {{ $labels.release }}: p95 of {{ $labels.server }} is about {{ $value | humanizeDuration }}"
          description: The limit is 10 s. The Live dashboard shows which tools are slow.

  - name: mcpcert-recording
    rules:
      - alert: McpcertRecordingStalled
        expr: mcpcert_shipping_lag_seconds > 120
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: calls have waited {{ $value | humanizeDuration }} for the {{ $labels.destination }}"
          description: Calls go through and wait in the journal, but its readers are behind. The proxy's log has the cause.

      - alert: McpcertJournalAlmostFull
        # What only a collector waits for is shed before the journal fills.
        expr: |
          mcpcert_journal_bytes / mcpcert_journal_limit_bytes > 0.8
          and on (job, instance) mcpcert_shipping_lag_seconds{destination="store"} > 30
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: the journal is {{ $value | humanizePercentage }} full"
          description: Past its limit, calls go unrecorded. Bring the destination back, or raise journal_limit.

      - alert: McpcertCallsLost
        expr: |
          sum by (job, instance) (increase(mcpcert_journal_lost_calls_total[15m])) > 0
          or sum by (job, instance) (increase(mcpcert_shipping_lost_calls_total{destination="store"}[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: calls are missing from the recording"
          description: A gap can keep a release from passing. The Recorder dashboard and the proxy's log say why.

      # A proxy is known by its metrics, so the job may have any name. One that was taken away on purpose has no "up".
      - alert: McpcertProxyDown
        expr: up == 0 and on (job, instance) last_over_time(mcpcert_build_info[1d])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: the proxy cannot be scraped"
          description: If it is down, its agents cannot reach their servers. If it runs, check the admin token.

  - name: mcpcert-nightly
    rules:
      - alert: McpcertReleaseFailed
        expr: max by (agent, release) (mcpcert_nightly_verdict{verdict="fail"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.agent }} {{ $labels.release }} failed its nightly certification"
          description: Its certificate in the console names the checks and the runs behind them.

      - alert: McpcertReleaseNotCertified
        expr: max by (agent, release) (mcpcert_nightly_verdict{verdict="error"}) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.agent }} {{ $labels.release }} could not be certified"
          description: Its suite may be broken. The night's index and log have the cause.

      - alert: McpcertAgentSilent
        expr: max by (agent) (mcpcert_nightly_agent_silent) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.agent }} had no run in the night's window"
          description: Check the agent and its proxy. If it is gone for good, list it as retired.

      - alert: McpcertNightOverdue
        expr: mcpcert_nightly_overdue_seconds > 3600
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: a night is over an hour late"
          description: The verdicts are stale. The log of mcpcert serve has the cause.

      - alert: McpcertNightlyFailing
        expr: mcpcert_nightly_up == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: nightly work keeps failing"
          description: The store, the folder of reports or a webhook is at fault. The console says which.
