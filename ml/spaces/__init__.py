"""Rooms: graphs, features, clusters and functions."""
