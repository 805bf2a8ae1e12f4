"""Every Prometheus metric."""
