"""Speed and memory, against baselines of the same run. docs/performance.md has the figures."""
