"""Arrays in, arrays out. Nothing here opens a warehouse."""
