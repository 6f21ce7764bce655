# shellcheck shell=bash
# What bin/hadoop, hdfs, yarn and mapred share. It runs on bash 3.2, and a plain command starts no
# process but the JVM.
#
# Each script sets `program`, `prefix` (of its *_OPTS variables) and `subcommands`, then calls
# `launch "$@"`. A row of `subcommands` reads: name, kind, main class, description. The kinds:
#   client   an ordinary command
#   named    a client whose class takes the subcommand as its first argument
#   tool     a client that needs share/hadoop/tools/lib
#   service  may run in the background with --daemon
#   daemon   a service that the cluster's supervisor runs
#   moved    belongs to another script, which is named in place of the class
# A class that starts with a dot is under org.apache.hadoop.

: "${program:?}" "${prefix:?}" "${subcommands:?}"

fail() {
  printf 'ERROR: %s\n' "$1" >&2
  exit 1
}

usage() {
  local row name rest
  echo "Usage: $program [OPTIONS] SUBCOMMAND|CLASSNAME [ARGUMENTS]

Options:
  --config DIR                use the configuration in DIR
  --daemon start|stop|status  act on a daemon in the background
  --debug                     show the Java command
  --loglevel LEVEL            log at that level, such as DEBUG

Subcommands:"
  for row in "${subcommands[@]}"; do
    name=${row%% *} rest=${row#* * * }
    printf '  %-20s %s\n' "$name" "$rest"
  done
}

# Links are left unresolved: the local cluster's real path may hold a space, which Hadoop mishandles.
find_home() {
  local libexec=${BASH_SOURCE[0]%/*}
  case $libexec in
    /*/bin/../libexec) HADOOP_HOME=${libexec%/bin/../libexec} ;;
    *) HADOOP_HOME=$(CDPATH='' cd -- "$libexec/.." && pwd) ;;
  esac
}

load_environment() {
  local file
  export HADOOP_HOME HADOOP_CONF_DIR=${HADOOP_CONF_DIR:-$HADOOP_HOME/etc/hadoop}
  [[ $HADOOP_CONF_DIR == /* ]] || HADOOP_CONF_DIR=$PWD/$HADOOP_CONF_DIR
  local conf=$HADOOP_CONF_DIR
  local files=("$conf/hadoop-env.sh" "$HOME/.hadoop-env")
  [[ $program == hadoop ]] || files+=("$conf/$program-env.sh")
  for file in "${files[@]}"; do
    # shellcheck source=/dev/null
    [[ ! -f $file ]] || . "$file"
  done
  # --config outranks a hadoop-env.sh that was copied from elsewhere and names its old folder.
  HADOOP_CONF_DIR=$conf

  # Containers inherit these from the NodeManager, and MapReduce's classpath is made of them.
  export HADOOP_COMMON_HOME=${HADOOP_COMMON_HOME:-$HADOOP_HOME}
  export HADOOP_HDFS_HOME=${HADOOP_HDFS_HOME:-$HADOOP_HOME}
  export HADOOP_YARN_HOME=${HADOOP_YARN_HOME:-$HADOOP_HOME}
  export HADOOP_MAPRED_HOME=${HADOOP_MAPRED_HOME:-$HADOOP_HOME}
  # glibc's default of eight arenas a core inflates a JVM's virtual memory.
  export MALLOC_ARENA_MAX=${MALLOC_ARENA_MAX:-4}
  : "${HADOOP_IDENT_STRING:=${USER:-$UID}}" "${HADOOP_LOG_DIR:=$HADOOP_HOME/logs}"
  HADOOP_LOGLEVEL=${loglevel:-${HADOOP_LOGLEVEL:-INFO}}
}

choose_class() {
  local row
  for row in "${subcommands[@]}"; do
    if [[ ${row%% *} == "$subcommand" ]]; then
      row=${row#* }
      kind=${row%% *}
      row=${row#* }
      class=${row%% *}
      [[ $class != .* ]] || class=org.apache.hadoop$class
      return
    fi
  done
  # As in Apache's scripts, only a name with a dot is taken for a class.
  if [[ $subcommand != *.* || $subcommand == -* ]]; then
    echo "ERROR: $subcommand is not a subcommand of $program, nor a fully qualified CLASSNAME." >&2
    usage >&2
    exit 1
  fi
  kind=client class=$subcommand
}

# The jars come first, always in this order, because the JVM uses a class-data archive only if the
# classpath begins with the one that it was made from.
build_classpath() {
  local share=$HADOOP_HOME/share/hadoop
  CLASSPATH="$share/common/lib/*:$share/common/*:$share/hdfs/lib/*:$share/hdfs/*"
  CLASSPATH+=":$share/mapreduce/*:$share/yarn/lib/*:$share/yarn/*:$HADOOP_CONF_DIR:$share/hdfs"
  [[ $kind != tool && -z $HADOOP_OPTIONAL_TOOLS ]] || CLASSPATH+=":$share/tools/lib/*"

  # An empty entry would put the working folder on the classpath.
  local own=$HADOOP_CLASSPATH:
  while [[ $own == *::* ]]; do own=${own//::/:}; done
  own=${own#:}
  own=${own%:}
  if [[ -z $own || -n $HADOOP_USE_CLIENT_CLASSLOADER ]]; then
    : # With the client class loader, RunJar reads HADOOP_CLASSPATH itself.
  elif [[ -n $HADOOP_USER_CLASSPATH_FIRST ]]; then
    CLASSPATH=$own:$CLASSPATH
  else
    CLASSPATH+=:$own
  fi
  export CLASSPATH
}

# Sets `variable` to the name of this subcommand's own options, such as HDFS_NAMENODE_OPTS.
name_variable() {
  local lower=abcdefghijklmnopqrstuvwxyz upper=ABCDEFGHIJKLMNOPQRSTUVWXYZ i letter before
  variable=${prefix}_
  for ((i = 0; i < ${#subcommand}; i++)); do
    letter=${subcommand:i:1}
    before=${lower%%"$letter"*}
    [[ $before == "$lower" ]] || letter=${upper:${#before}:1}
    variable+=${letter//[![:alnum:]]/_}
  done
  variable+=_OPTS
}

# Adds the option $1$2, unless the user's own options already have one that starts with $1.
default_option() {
  [[ -z $2 || " $chosen" == *[[:space:]]"$1"* ]] || options+=("$1$2")
}

default_heap() {
  case $2 in
    '' | *[!0-9]*) default_option "$1" "$2" ;;
    *) default_option "$1" "$2m" ;;
  esac
}

build_options() {
  local variable chosen=${HADOOP_OPTS:--Djava.net.preferIPv4Stack=true}
  if [[ $kind != daemon && $kind != service ]]; then
    [[ $program != yarn ]] || HADOOP_CLIENT_OPTS=${YARN_CLIENT_OPTS:-$HADOOP_CLIENT_OPTS}
    chosen+=" $HADOOP_CLIENT_OPTS"
  fi
  if [[ $class != "$subcommand" ]]; then
    name_variable
    chosen+=" ${!variable}"
  fi
  set -f
  # shellcheck disable=SC2206 # These variables are lists of words.
  options=("-Dproc_$subcommand" $chosen)
  set +f

  local heap=${HADOOP_HEAPSIZE_MAX:-$HADOOP_HEAPSIZE}
  case $program.$subcommand in
    yarn.resourcemanager) heap=${YARN_RESOURCEMANAGER_HEAPSIZE:-$heap} ;;
    yarn.nodemanager) heap=${YARN_NODEMANAGER_HEAPSIZE:-$heap} ;;
    mapred.historyserver) heap=${HADOOP_JOB_HISTORYSERVER_HEAPSIZE:-$heap} ;;
  esac
  default_heap -Xmx "$heap"
  default_heap -Xms "$HADOOP_HEAPSIZE_MIN"

  local logger=${HADOOP_ROOT_LOGGER:-$HADOOP_LOGLEVEL,console} file=${HADOOP_LOGFILE:-hadoop.log}
  if [[ -n $mode ]]; then
    logger=${HADOOP_DAEMON_ROOT_LOGGER:-$HADOOP_LOGLEVEL,RFA}
    file=hadoop-$HADOOP_IDENT_STRING-$subcommand-$HOSTNAME.log
  fi
  [[ -z $loglevel ]] || logger=$loglevel,${logger#*,}
  default_option -Djava.library.path= "$JAVA_LIBRARY_PATH"
  default_option -Dhadoop.home.dir= "$HADOOP_HOME"
  default_option -Dhadoop.id.str= "$HADOOP_IDENT_STRING"
  default_option -Dhadoop.log.dir= "$HADOOP_LOG_DIR"
  default_option -Dhadoop.log.file= "$file"
  default_option -Dhadoop.root.logger= "$logger"
  default_option -Dhadoop.policy.file= "${HADOOP_POLICYFILE:-hadoop-policy.xml}"
  default_option -Dhadoop.security.logger= "${HADOOP_SECURITY_LOGGER:-INFO,NullAppender}"
  default_option -Dyarn.home.dir= "$HADOOP_YARN_HOME"
  default_option -Dyarn.log.dir= "$HADOOP_LOG_DIR"
  default_option -Dyarn.log.file= "$file"
  default_option -Dyarn.root.logger= "$logger"
  if [[ $subcommand == namenode ]]; then
    default_option -Dhdfs.audit.logger= "${HDFS_AUDIT_LOGGER:-INFO,NullAppender}"
  fi
}

find_java() {
  if [[ -n $JAVA_HOME ]]; then
    java=$JAVA_HOME/bin/java
    [[ -x $java ]] || fail "JAVA_HOME is $JAVA_HOME, which has no bin/java."
    export JAVA_HOME
  else
    java=java
    hash java 2>/dev/null || fail "JAVA_HOME is not set, and there is no java on the PATH."
  fi
}

# A pid file can outlive its process, and the number may since have gone to another.
running() {
  [[ -f $pid_file ]] && read -r pid <"$pid_file" &&
    [[ $(ps -ww -o args= -p "$pid" 2>/dev/null) == *" -Dproc_$subcommand "* ]]
}

# --daemon where no supervisor runs the subcommand. The status codes are those of LSB init scripts.
background() {
  local pid tenths name=hadoop-$HADOOP_IDENT_STRING-$subcommand
  local pid_file=${HADOOP_PID_DIR:-/tmp}/$name.pid out=$HADOOP_LOG_DIR/$name-$HOSTNAME.out
  case $mode in
    status)
      running && exit 0
      [[ -f $pid_file ]] && exit 1
      exit 3
      ;;
    stop)
      if running; then
        kill "$pid" || exit 1
        for ((tenths = ${HADOOP_STOP_TIMEOUT:-5} * 10; tenths > 0; tenths--)); do
          running || break
          sleep 0.1
        done
        if running; then
          echo "WARNING: $subcommand did not stop in time, so it is being killed." >&2
          kill -9 "$pid"
        fi
      fi
      rm -f "$pid_file"
      ;;
    start)
      running && fail "$subcommand is running as process $pid. Stop it first."
      mkdir -p "$HADOOP_LOG_DIR" "${pid_file%/*}" || exit 1
      # Made anew, so that a link which someone left in a shared folder is not followed.
      rm -f "$pid_file" && set -C && exec 3>"$pid_file" || exit 1
      # Job control gives it a process group of its own, out of reach of the terminal's Ctrl-C.
      set +C -m
      nohup "$@" >>"$out" 2>&1 </dev/null 3>&- &
      set +m
      echo $! >&3
      sleep 1
      running || fail "$subcommand did not stay up. See $out and the .log beside it."
      ;;
  esac
}

launch() {
  local mode='' loglevel='' debug=$HADOOP_SHELL_SCRIPT_DEBUG subcommand kind class java options
  local given=("$@")
  while [[ $1 == -* ]]; do
    case $1 in
      --config)
        [[ -d $2 ]] || fail "--config needs a configuration folder, and \"$2\" is not one."
        HADOOP_CONF_DIR=$2
        shift
        ;;
      --daemon)
        [[ $2 =~ ^(start|stop|status)$ ]] || fail "--daemon needs start, stop or status."
        mode=$2
        shift
        ;;
      --loglevel)
        [[ -n $2 ]] || fail "--loglevel needs a level, such as DEBUG."
        loglevel=$2
        shift
        ;;
      --debug) debug=true ;;
      --help | -help | -h | --h | -\?) usage && exit 0 ;;
      --workers | --hosts | --hostnames)
        fail "$1 needs SSH between the hosts, which this cluster does without. Use \`invoke shell\`."
        ;;
      *) break ;;
    esac
    shift
  done
  if [[ $# == 0 || $1 == help ]]; then
    usage
    exit $(($# == 0))
  fi
  subcommand=$1
  shift

  find_home
  choose_class
  if [[ $kind == moved ]]; then
    echo "WARNING: \"$program $subcommand\" is deprecated. Running \"$class $subcommand\"." >&2
    exec "$HADOOP_HOME/bin/$class" "${given[@]}"
  fi
  load_environment
  if [[ -n $mode && $kind == daemon && -e $HADOOP_CONF_DIR/daemons ]]; then
    [[ $# == 0 ]] || fail "The cluster starts $subcommand with no arguments. Leave out --daemon to give it \"$*\"."
    exec "$HADOOP_CONF_DIR/daemons" "$mode" "$subcommand"
  fi
  # Apache's scripts, too, run a client in the foreground whatever --daemon says.
  [[ $kind == daemon || $kind == service ]] || mode=''

  build_classpath
  if [[ $subcommand == classpath && $# == 0 ]]; then
    printf '%s\n' "$CLASSPATH"
    exit
  fi
  find_java
  if [[ $subcommand == envvars ]]; then
    for class in JAVA_HOME HADOOP_{HOME,{COMMON,HDFS,YARN,MAPRED}_HOME,CONF_DIR,LOG_DIR}; do
      printf "%s='%s'\n" "$class" "${!class}"
    done
    exit
  fi
  build_options
  [[ $kind != named ]] || set -- "$subcommand" "$@"
  if [[ $subcommand == top && -t 1 && " $* " != *" -cols "* && " $* " != *" -rows "* ]]; then
    set -- "$@" -cols "$(tput cols)" -rows "$(tput lines)"
  fi
  set -- "$java" "${options[@]}" "$class" "$@"
  [[ -z $debug ]] || printf 'DEBUG: CLASSPATH=%s\nDEBUG: %s\n' "$CLASSPATH" "$*" >&2
  [[ -n $mode ]] || exec "$@"
  background "$@"
}
