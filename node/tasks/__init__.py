"""Tasks, and advice on who should take one."""
