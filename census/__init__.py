"""Listings: reading census files, scrubbing, collecting and labelling."""
