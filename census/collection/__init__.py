"""What all collectors share: fetching, retrying, paging, and merging their listings."""
