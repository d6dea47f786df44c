"""A sweep from its grid to its stored Dataset; docs/architecture.md has the steps."""
