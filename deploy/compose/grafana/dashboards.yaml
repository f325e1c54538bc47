apiVersion: 1
providers:
  - name: mcpcert
    folder: mcpcert
    type: file
    options:
      path: /etc/grafana/mcpcert
