"""Driving Sherpa and Rivet."""
