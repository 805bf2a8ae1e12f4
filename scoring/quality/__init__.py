"""The quality score, and the order of lists. Nothing here touches a clock or a network."""
