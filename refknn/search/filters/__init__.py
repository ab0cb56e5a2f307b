"""Speed. A filter may drop a point only when it has proved that the point is not in the answer."""
