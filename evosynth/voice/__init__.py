"""Muscles, speakers, the shape of the tract, and the two engines that make them sound."""
