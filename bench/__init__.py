"""The race of Ingot against other engines. Start it with bench/race."""
