"""Which of a person's hives each project belongs to."""
