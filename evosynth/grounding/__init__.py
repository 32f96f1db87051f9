"""Words learnt from pictures, without text."""
