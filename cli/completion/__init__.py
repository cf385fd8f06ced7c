"""Completion of commands, options and their values in bash, zsh and fish."""
