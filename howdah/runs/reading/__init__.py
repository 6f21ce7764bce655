"""Turns files as people have them into what `text` and `table` jobs read."""

from howdah.runs.reading import kit
from howdah.runs.reading.source import Source
from howdah.runs.reading.staging import Part, Reading, prepare

__all__ = ["Part", "Reading", "Source", "kit", "prepare"]
