"""The fast searches. Each gives the same answers as `refknn.spec.linear_scan`."""
