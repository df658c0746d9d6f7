"""What is known about the patient."""
