"""What a worker does to `Model.fit`: record it, and run it faster."""
