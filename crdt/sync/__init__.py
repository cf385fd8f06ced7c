"""The peer protocol as state machines: frames in, frames out."""
