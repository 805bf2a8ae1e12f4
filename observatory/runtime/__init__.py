"""What a running process needs: its client, signals, logs and metrics server."""
