#!/bin/sh
# Process 1 of a container, until it becomes systemd.
set -eu

# Made here, since keys made in the image would be the same on every machine.
ssh-keygen -A

# Docker mounts the container's own control groups read-only, and systemd must write to them.
for tree in /sys/fs/cgroup /sys/fs/cgroup/systemd; do
    if mountpoint -q "$tree"; then
        mount -o remount,bind,rw "$tree"
    fi
done

exec /sbin/init
