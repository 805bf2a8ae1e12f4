apiVersion: 1
providers:
  - name: observatory
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
