"""Label images against the objects in the frames of video clips."""
