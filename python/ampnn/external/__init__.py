"""Other programs' amplitudes: MadLoop, and any BLHA library."""
