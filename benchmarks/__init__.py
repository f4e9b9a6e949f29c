"""Each benchmark is one command, runs on loopback, and reports ratios within one run. See docs/performance.md."""
