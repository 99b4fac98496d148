"""Gets runs trained, on Ray Tune or in this process, and shows their progress."""
