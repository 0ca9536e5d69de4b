"""One reader a format: files in, Arrow tables or arrays out."""
