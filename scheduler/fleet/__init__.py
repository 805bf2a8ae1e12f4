"""Probing a cycle on RQ workers: `coordinator` hands out batches, and `worker` probes them."""
