"""Forward dynamics learnt from EMG, and planning through them."""
