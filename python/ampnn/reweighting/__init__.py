"""Reweighting event files. The policies themselves are in cpp/reweighting."""
