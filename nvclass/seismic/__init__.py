"""All that knows what a station is: catalogues, archives, inventories, picks and features."""
