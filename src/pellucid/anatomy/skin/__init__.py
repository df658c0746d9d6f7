"""Skin lesions under a dermoscope."""
