"""Tests that share two clusters. As a package, so that those are gone before other tests run."""
