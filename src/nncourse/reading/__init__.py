"""Find a student's file for a lesson, and split it into statements."""
