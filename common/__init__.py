"""What every package needs: errors, text, tasks, settings and the link to Redis."""
