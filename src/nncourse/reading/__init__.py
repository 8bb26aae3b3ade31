"""Turn the file that a student wrote into the statements that its tasks need."""
