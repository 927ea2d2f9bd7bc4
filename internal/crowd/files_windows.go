package crowd

// Files returns how many handles a process may have.
func Files() int { return 1 << 24 }
