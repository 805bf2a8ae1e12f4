"""The quality score, the audit score and the audit's probes."""
