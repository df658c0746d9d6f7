"""Recurring local appearances, found from the labels alone."""
