"""The paper preset: twelve filters and 23 features each (Pintelas et al. 2023)."""
