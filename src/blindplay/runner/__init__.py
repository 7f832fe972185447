"""Many games at once: runs, experiments and forks, on threads, processes or a cluster."""
