# shellcheck shell=bash
# Installed in a release tarball's libexec/shellprofile.d, which Apache's scripts read once they have
# parsed their options. It hands --daemon to the cluster's supervisor, which would otherwise lose
# track of the daemon or start a second one.

if [[ $HADOOP_DAEMON_MODE =~ ^(start|stop|status)$ && -e $HADOOP_CONF_DIR/daemons ]]; then
  howdah_words=("${HADOOP_USER_PARAMS[@]:HADOOP_PARSE_COUNTER}")
  case ${howdah_words[0]} in
    namenode | secondarynamenode | datanode | journalnode | zkfc | resourcemanager | nodemanager | historyserver)
      if [[ ${#howdah_words[@]} != 1 ]]; then
        echo "ERROR: The cluster starts ${howdah_words[0]} with no arguments. Leave out --daemon to give it some." >&2
        exit 1
      fi
      exec "$HADOOP_CONF_DIR/daemons" "$HADOOP_DAEMON_MODE" "${howdah_words[0]}"
      ;;
  esac
fi
