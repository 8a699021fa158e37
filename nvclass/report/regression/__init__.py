"""The report of TYPE=regress, and of its predictions."""
