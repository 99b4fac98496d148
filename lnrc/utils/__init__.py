"""What every layer needs: errors, digests, seeds, metrics, atomic files, the progress bar."""
