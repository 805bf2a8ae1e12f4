"""The report and its estimates, the HTTP API, the site and its static export."""
