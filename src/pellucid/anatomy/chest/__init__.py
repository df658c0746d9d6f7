"""Chests in CT: their lungs, and a radiologist's findings in them."""
