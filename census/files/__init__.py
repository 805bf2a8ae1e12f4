"""The layers under `census.reading`: bytes to text, text to records, records to fields."""
