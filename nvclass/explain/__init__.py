"""What a model and its held-out answers say beyond the error."""
