"""When a request may leave: each host's pace, the gate, and this process's own limits."""
