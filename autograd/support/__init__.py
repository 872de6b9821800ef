"""What has nothing to do with derivatives: loading parts late, and reading older pickles."""
