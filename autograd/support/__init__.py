"""What has nothing to do with derivatives: nested containers, reusing memory, and older pickles."""
