"""What needs a person: one list, drawn from review, conflicts, anchors, tasks and requests to join."""
