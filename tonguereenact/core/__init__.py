"""What every part needs: errors, paths, pictures, and the runtimes that load a stage."""
