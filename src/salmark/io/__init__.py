"""Files and arrays to pixels, and folders to pairs."""
