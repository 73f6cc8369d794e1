"""A seeded electric van and its drivers, for demos, tests and benchmarks."""
