"""Results for people and pipelines: terminal text, HTML, JUnit and tables."""
