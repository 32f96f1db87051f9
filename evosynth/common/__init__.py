"""What every package needs: errors, tables, output folders and workers."""
