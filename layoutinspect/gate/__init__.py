"""`check`: the rules of `layoutinspect.toml`, held against a build."""
