#!/usr/bin/env bash
# Installed as hadoop-daemon.sh, yarn-daemon.sh and mr-jobhistory-daemon.sh: older ways to say --daemon.

case ${0##*/} in
  yarn-*) program=yarn ;;
  mr-*) program=mapred ;;
  *) program=hdfs ;;
esac
if [[ $1 == --config && $# -ge 2 ]]; then
  export HADOOP_CONF_DIR=$2
  shift 2
fi
if [[ $# -lt 2 ]]; then
  echo "Usage: ${0##*/} [--config DIR] start|stop|status DAEMON" >&2
  exit 1
fi
exec "$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)/bin/$program" --daemon "$@"
