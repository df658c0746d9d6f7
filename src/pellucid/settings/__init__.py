"""What a user can set. Each option is one field, from which its flag, its parsing and its help derive."""
