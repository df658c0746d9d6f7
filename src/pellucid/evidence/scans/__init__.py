"""What the sources that read scans share."""
