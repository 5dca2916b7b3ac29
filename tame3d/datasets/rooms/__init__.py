"""Generated rooms, with questions whose answers come from their own geometry."""
