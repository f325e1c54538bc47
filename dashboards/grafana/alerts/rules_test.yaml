# promtool test rules rules_test.yaml
rule_files: [rules.yaml]
tests:
  - name: errors alert over 5%, of all outcomes and proxies together, and only with enough calls
    interval: 1m
    input_series:
      - {series: 'mcpcert_tool_calls_total{agent="a", release="bad", instance="p1"}', values: 0+50x20}
      - {series: 'mcpcert_tool_calls_total{agent="a", release="bad", instance="p2"}', values: 0+50x20}
      - {series: 'mcpcert_tool_errors_total{agent="a", release="bad", instance="p1", outcome="tool_error"}', values: 0+3x20}
      - {series: 'mcpcert_tool_errors_total{agent="a", release="bad", instance="p2", outcome="cancelled"}', values: 0+3x20}
      - {series: 'mcpcert_tool_calls_total{agent="a", release="good"}', values: 0+100x20}
      - {series: 'mcpcert_tool_errors_total{agent="a", release="good", outcome="tool_error"}', values: 0+4x20}
      - {series: 'mcpcert_tool_expected_errors_total{agent="a", release="good"}', values: 0+50x20}
      - {series: 'mcpcert_tool_calls_total{agent="a", release="quiet"}', values: 0+1x20}
      - {series: 'mcpcert_tool_errors_total{agent="a", release="quiet", outcome="tool_error"}', values: 0+1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: McpcertErrorRateHigh}
      - eval_time: 15m
        alertname: McpcertErrorRateHigh
        exp_alerts:
          - exp_labels: {severity: critical, agent: a, release: bad}
            exp_annotations:
              summary: "a bad: 6% of tool calls fail"
              description: The limit is 5%. The Live dashboard shows which tools fail, and Runs shows the errors.
      - {eval_time: 30m, alertname: McpcertErrorRateHigh}

  - name: latency alerts when more than one call in 20 takes over 10 s
    interval: 1m
    input_series:
      - {series: 'mcpcert_tool_calls_total{agent="a", release="r", server="slow"}', values: 0+100x20}
      - {series: 'mcp_client_operation_duration_seconds_bucket{agent="a", release="r", server="slow", le="10"}', values: 0+90x20}
      - {series: 'mcp_client_operation_duration_seconds_bucket{agent="a", release="r", server="slow", le="30"}', values: 0+100x20}
      - {series: 'mcp_client_operation_duration_seconds_bucket{agent="a", release="r", server="slow", le="+Inf"}', values: 0+100x20}
      - {series: 'mcpcert_tool_calls_total{agent="a", release="r", server="fast"}', values: 0+100x20}
      - {series: 'mcp_client_operation_duration_seconds_bucket{agent="a", release="r", server="fast", le="10"}', values: 0+96x20}
      - {series: 'mcp_client_operation_duration_seconds_bucket{agent="a", release="r", server="fast", le="30"}', values: 0+100x20}
      - {series: 'mcp_client_operation_duration_seconds_bucket{agent="a", release="r", server="fast", le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: McpcertLatencyHigh}
      - eval_time: 15m
        alertname: McpcertLatencyHigh
        exp_alerts:
          - exp_labels: {severity: warning, agent: a, release: r, server: slow}
            exp_annotations:
              summary: "a r: p95 of slow is about 20s"
              description: The limit is 10 s. The Live dashboard shows which tools are slow.

  - name: an outage of the store alerts and fills the journal, and its restart does not
    interval: 1m
    input_series:
      - {series: 'mcpcert_shipping_lag_seconds{instance="p1", destination="store"}', values: 0+60x10 0x5}
      - {series: 'mcpcert_shipping_lag_seconds{instance="p2", destination="store"}', values: 0x4 60 120 180 0x8}
      - {series: 'mcpcert_journal_bytes{instance="p1"}', values: 0+10x10 0x5}
      - {series: 'mcpcert_journal_limit_bytes{instance="p1"}', values: 100x16}
    alert_rule_test:
      - eval_time: 7m
        alertname: McpcertRecordingStalled
        exp_alerts:
          - exp_labels: {severity: warning, instance: p1, destination: store}
            exp_annotations:
              summary: "p1: calls have waited 7m 0s for the store"
              description: Calls go through and wait in the journal, but its readers are behind. The proxy's log has the cause.
      - {eval_time: 12m, alertname: McpcertRecordingStalled}
      - {eval_time: 8m, alertname: McpcertJournalAlmostFull}
      - eval_time: 10m
        alertname: McpcertJournalAlmostFull
        exp_alerts:
          - exp_labels: {severity: critical, instance: p1}
            exp_annotations:
              summary: "p1: the journal is 100% full"
              description: Past its limit, calls go unrecorded. Bring the destination back, or raise journal_limit.

  - name: one lost call alerts, wherever it was lost
    interval: 1m
    input_series:
      - {series: 'mcpcert_journal_lost_calls_total{job="j", instance="p1"}', values: 0x4 1x30}
      - {series: 'mcpcert_journal_lost_calls_total{job="j", instance="p2"}', values: 0x35}
      - {series: 'mcpcert_shipping_lost_calls_total{job="j", instance="p2", destination="store", reason="damaged"}', values: 0x4 1x30}
      - {series: 'mcpcert_shipping_lost_calls_total{job="j", instance="p3", destination="otlp", reason="shed"}', values: 0x4 1x30}
    alert_rule_test:
      - {eval_time: 4m, alertname: McpcertCallsLost}
      - eval_time: 5m
        alertname: McpcertCallsLost
        exp_alerts:
          - exp_labels: {severity: critical, job: j, instance: p1}
            exp_annotations:
              summary: "p1: calls are missing from the recording"
              description: &lost A gap can keep a release from passing. The Recorder dashboard and the proxy's log say why.
          - exp_labels: {severity: critical, job: j, instance: p2}
            exp_annotations:
              summary: "p2: calls are missing from the recording"
              description: *lost
      - {eval_time: 25m, alertname: McpcertCallsLost}

  - name: a proxy that stops answering alerts, and neither another program nor a proxy that was removed does
    interval: 1m
    input_series:
      - {series: 'up{job="j", instance="p1"}', values: 1x4 0x20}
      - {series: 'mcpcert_build_info{job="j", instance="p1"}', values: 1x4 stale}
      - {series: 'up{job="j", instance="removed"}', values: 1x4 stale}
      - {series: 'mcpcert_build_info{job="j", instance="removed"}', values: 1x4 stale}
      - {series: 'up{job="other", instance="db"}', values: 0x25}
    alert_rule_test:
      - {eval_time: 6m, alertname: McpcertProxyDown}
      - eval_time: 20m
        alertname: McpcertProxyDown
        exp_alerts:
          - exp_labels: {severity: critical, job: j, instance: p1}
            exp_annotations:
              summary: "p1: the proxy cannot be scraped"
              description: If it is down, its agents cannot reach their servers. If it runs, check the admin token.

  - name: a night's findings alert once, however many processes report them, until the next night clears them
    interval: 1m
    input_series:
      - {series: 'mcpcert_nightly_verdict{instance="s1", agent="a", release="v2", verdict="fail"}', values: 1x4 0x5}
      - {series: 'mcpcert_nightly_verdict{instance="s2", agent="a", release="v2", verdict="fail"}', values: 1x4 0x5}
      - {series: 'mcpcert_nightly_verdict{instance="s1", agent="a", release="v1", verdict="fail"}', values: 0x10}
      - {series: 'mcpcert_nightly_verdict{instance="s1", agent="a", release="v1", verdict="pass"}', values: 1x10}
      - {series: 'mcpcert_nightly_verdict{instance="s1", agent="b", release="v1", verdict="error"}', values: 1x10}
      - {series: 'mcpcert_nightly_agent_silent{instance="s1", agent="a"}', values: 0x10}
      - {series: 'mcpcert_nightly_agent_silent{instance="s1", agent="c"}', values: 1x10}
    alert_rule_test:
      - eval_time: 2m
        alertname: McpcertReleaseFailed
        exp_alerts:
          - exp_labels: {severity: critical, agent: a, release: v2}
            exp_annotations:
              summary: "a v2 failed its nightly certification"
              description: Its certificate in the console names the checks and the runs behind them.
      - {eval_time: 8m, alertname: McpcertReleaseFailed}
      - eval_time: 2m
        alertname: McpcertReleaseNotCertified
        exp_alerts:
          - exp_labels: {severity: warning, agent: b, release: v1}
            exp_annotations:
              summary: "b v1 could not be certified"
              description: Its suite may be broken. The night's index and log have the cause.
      - eval_time: 2m
        alertname: McpcertAgentSilent
        exp_alerts:
          - exp_labels: {severity: warning, agent: c}
            exp_annotations:
              summary: "c had no run in the night's window"
              description: Check the agent and its proxy. If it is gone for good, list it as retired.

  - name: a schedule in lasting trouble alerts, and one that recovers does not
    interval: 1m
    input_series:
      - {series: 'mcpcert_nightly_overdue_seconds{instance="s1"}', values: 0+60x70}
      - {series: 'mcpcert_nightly_up{instance="s1"}', values: 0x70}
      - {series: 'mcpcert_nightly_up{instance="s2"}', values: 0x20 1x50}
    alert_rule_test:
      - {eval_time: 55m, alertname: McpcertNightOverdue}
      - eval_time: 65m
        alertname: McpcertNightOverdue
        exp_alerts:
          - exp_labels: {severity: critical, instance: s1}
            exp_annotations:
              summary: "s1: a night is over an hour late"
              description: The verdicts are stale. The log of mcpcert serve has the cause.
      - {eval_time: 15m, alertname: McpcertNightlyFailing}
      - eval_time: 35m
        alertname: McpcertNightlyFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: s1}
            exp_annotations:
              summary: "s1: nightly work keeps failing"
              description: The store, the folder of reports or a webhook is at fault. The console says which.
