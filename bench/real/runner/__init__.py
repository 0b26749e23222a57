"""Builds and times the jobs of bench/real."""
