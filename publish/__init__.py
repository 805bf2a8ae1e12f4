"""The report and its estimates, the HTTP API, the site and its static export."""

from common.moved import keep_old_paths

keep_old_paths()
