"""Jobs on the simulated heap: one new object, a deep size, or a workload."""
