"""One file for each library. Each stands alone, so that it can be copied."""
