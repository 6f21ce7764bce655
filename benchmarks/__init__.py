"""`./inv bench`: Howdah beside its peers, on the same test hosts. See docs/performance.md."""
