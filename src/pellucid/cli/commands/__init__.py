"""One thin module a command. Each reaches its workflow through `pellucid`, which loads it on first use."""
