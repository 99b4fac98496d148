"""The public functions on sweeps, which join several packages. `lnrc` lists all the others."""
