"""What floor counts are for: floods, population and energy."""
