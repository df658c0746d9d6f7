"""What images show. `anatomy.Anatomy` holds for anything, and each folder but `general` adds one organ or lesion."""
