"""What the judge can ask for. Each task is a subclass of `Case`, in a file of its own."""
