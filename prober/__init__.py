"""URLs, robots.txt, the host gate, the one HTTP client and classification."""
