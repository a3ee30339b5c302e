"""A thin trainer for stores. It has no augmentation of its own, and importing it loads nothing."""
