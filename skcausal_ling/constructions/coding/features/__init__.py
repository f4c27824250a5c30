"""What ``Annotator`` codes for a slot. Each module has a ``FEATURE``, and names its column."""
