"""Pictures of a maze: sprites, frames, text and a window."""
