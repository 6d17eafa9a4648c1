"""A learning spam filter for people who run mail servers."""

__version__ = "1.0.0"
