"""The process that keeps the owner key after `owner unlock`, and how owner commands reach it."""
