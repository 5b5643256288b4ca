"""The one table reader: files become text, and text becomes typed variables and findings. No type is ever inferred."""
