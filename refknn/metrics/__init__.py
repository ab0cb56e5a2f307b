"""The engine's metrics, one object in one file each."""
