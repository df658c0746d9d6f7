"""A radiologist's findings in the lungs."""
