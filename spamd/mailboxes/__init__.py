"""Mail on disk: reading it, watching it move, and delivering it."""
