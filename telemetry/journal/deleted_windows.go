package journal

// deleted never holds here, where an open file cannot be deleted.
func deleted(file) bool { return false }
