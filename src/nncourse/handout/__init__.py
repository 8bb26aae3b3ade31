"""What students are given, and how it reaches their folders."""
