"""What has nothing to do with derivatives: reusing memory, and reading older pickles."""
