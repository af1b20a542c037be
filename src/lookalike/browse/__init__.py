"""A library without a query: timelines, maps, shots, originals and exports."""
