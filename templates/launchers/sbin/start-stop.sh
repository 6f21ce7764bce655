#!/usr/bin/env bash
# Installed as {start,stop}-{all,dfs,yarn}.sh, and does what its name says. Apache's scripts of
# those names log in to every host; these ask the supervisor that already runs the daemons.

name=${0##*/}
name=${name%.sh}
action=${name%-*} group=${name#*-}
[[ $group != dfs ]] || group=hdfs

conf=${HADOOP_CONF_DIR:-$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)/etc/hadoop}
if [[ $1 == --config && $# -ge 2 ]]; then
  conf=$2
  shift 2
fi
if [[ $# != 0 ]]; then
  echo "Usage: $name.sh [--config DIR]" >&2
  exit 1
fi
if [[ ! -e $conf/daemons ]]; then
  echo "ERROR: $conf is not the configuration of a Howdah cluster." >&2
  echo "With your own, $action each daemon by itself: hdfs --config DIR --daemon $action namenode" >&2
  exit 1
fi
exec "$conf/daemons" "$action" "$group"
