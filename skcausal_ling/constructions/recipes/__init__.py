"""The built-in alternations. Each module has a ``RECIPE``, which goes by the module's name."""
