"""Logs in, readings out."""
