"""From fleet logs to a model."""
