"""Stores on disk: their layout, the shard writer and the reader."""
