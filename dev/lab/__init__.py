"""Test hosts with real systemd and sshd, as containers on this machine. They need root."""

from dev.lab.host import LabHost
from dev.lab.lab import Lab

__all__ = ["Lab", "LabHost"]
