"""Files to arrays, and folders to pairs."""
