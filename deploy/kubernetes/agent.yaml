# An agent with mcpcert as a native sidecar (Kubernetes 1.29 or later). Put in your own images, servers and store, and:
#
#   kubectl create secret generic mcpcert --from-literal=clickhouse-password=... --from-literal=admin-token=...
#   kubectl apply -f agent.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: mcpcert
data:
  mcpcert.yaml: |
    store: clickhouse://writer:${CLICKHOUSE_PASSWORD}@clickhouse:9000/mcpcert
    journal_limit: 1GiB
    servers:
      orders: {url: "http://orders:8000/mcp"}
---
# Headless, so that Prometheus finds each pod's admin port.
apiVersion: v1
kind: Service
metadata:
  name: support-agent
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: support-agent
  ports:
    - {name: mcpcert-admin, port: 9464}
---
# A StatefulSet, so that a pod's successor gets its journal, and ships what the store has not taken yet.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: support-agent
spec:
  serviceName: support-agent
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: support-agent
  template:
    metadata:
      labels:
        app.kubernetes.io/name: support-agent
        app.kubernetes.io/version: v7
    spec:
      # The sidecar is stopped after the agent: 30 s for the agent, 20 s of --drain, and 1.5 s to ship.
      terminationGracePeriodSeconds: 55
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: mcpcert
          image: registry.example/mcpcert:0.1.0
          restartPolicy: Always # this makes it a sidecar
          # Only the pod itself can call through the proxy. The kubelet and Prometheus come from outside it.
          args: [proxy, --listen, "127.0.0.1:8080", --admin, "0.0.0.0:9464", --drain, 20s, --config, /etc/mcpcert/mcpcert.yaml]
          env:
            - name: MCPCERT_AGENT
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/name']"}
            - name: MCPCERT_RELEASE
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/version']"}
            - name: MCPCERT_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: mcpcert, key: admin-token}
            - name: CLICKHOUSE_PASSWORD
              valueFrom:
                secretKeyRef: {name: mcpcert, key: clickhouse-password}
          ports:
            - {name: mcpcert-admin, containerPort: 9464}
          # The agent starts once this passes. /healthz does not depend on the store, so an outage restarts nothing.
          startupProbe:
            httpGet: {path: /healthz, port: 9464}
            periodSeconds: 1
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: 9464}
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: journal, mountPath: /data}
            - {name: mcpcert-config, mountPath: /etc/mcpcert, readOnly: true}
      containers:
        - name: agent
          image: registry.example/support-agent:v7
          env:
            - {name: ORDERS_MCP_URL, value: "http://127.0.0.1:8080/orders"}
      volumes:
        - name: mcpcert-config
          configMap: {name: mcpcert}
  volumeClaimTemplates:
    - metadata:
        name: journal
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi} # more than journal_limit
