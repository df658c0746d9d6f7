"""The black-box and hand-crafted models that the papers compare with."""
