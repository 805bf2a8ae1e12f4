"""URLs, robots.txt, the host gate, the one HTTP client and classification."""

from common.moved import keep_old_paths

keep_old_paths()
