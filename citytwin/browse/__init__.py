"""What the dashboard's pages show: their queries and computations, with no drawing."""
