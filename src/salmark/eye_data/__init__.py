"""What the tasks of eye data share: the readers of their files, the options for those, and the images' sizes."""
