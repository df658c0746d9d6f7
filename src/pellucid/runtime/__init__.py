"""Where work runs: threads or a cluster, and the cache."""
