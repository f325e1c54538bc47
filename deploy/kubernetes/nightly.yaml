# Certifies every release each night (Kubernetes 1.31 or later). It uses the secret that agent.yaml names. Put in your
# own image, store, time zone and settings, and:
#
#   kubectl apply -f nightly.yaml
#   kubectl create job --from=cronjob/mcpcert-nightly first-night
apiVersion: v1
kind: ConfigMap
metadata:
  name: mcpcert-nightly
data:
  # A suite is one more key here, and `suite: support.yaml` under its agent.
  mcpcert.yaml: |
    store: clickhouse://writer:${CLICKHOUSE_PASSWORD}@clickhouse:9000/mcpcert
    agents:
      support-agent:
        thresholds: {selection_accuracy: off} # until it has a suite
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mcpcert-reports
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: mcpcert-nightly
spec:
  schedule: "0 4 * * *" # an hour that no change to summer time skips or repeats in this zone
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 43200 # a missed night is made up for within 12 hours
  failedJobsHistoryLimit: 7
  jobTemplate:
    spec:
      activeDeadlineSeconds: 7200
      backoffLimit: 6 # for status 2, as when the store is down
      podFailurePolicy:
        rules:
          - action: Ignore # a drained node uses up no retry
            onPodConditions:
              - {type: DisruptionTarget, status: "True"}
          - action: FailJob # fail and inconclusive are verdicts, which a retry would only repeat
            onExitCodes: {containerName: mcpcert, operator: In, values: [1, 3]}
      template:
        spec:
          restartPolicy: Never # podFailurePolicy needs it
          automountServiceAccountToken: false
          securityContext:
            fsGroup: 65532
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: mcpcert
              image: registry.example/mcpcert:0.1.0
              args: [nightly, --out, /data/reports, --config, /etc/mcpcert/mcpcert.yaml]
              env:
                - name: CLICKHOUSE_PASSWORD
                  valueFrom:
                    secretKeyRef: {name: mcpcert, key: clickhouse-password}
              resources:
                requests: {cpu: 500m, memory: 256Mi}
                limits: {memory: 1Gi}
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: data, mountPath: /data}
                - {name: config, mountPath: /etc/mcpcert, readOnly: true}
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: mcpcert-reports}
            - name: config
              configMap: {name: mcpcert-nightly}
