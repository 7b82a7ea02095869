"""All the classes of a build: ranked, weighed by their counts, or compared with another build."""
