# A Howdah cluster. Edit this file, then run `howdah provision --hosts=FILE`; do the same after
# every later change. Only `name` and `hosts` are needed. Paths are relative to this file.
name: lab

# Each machine runs Ubuntu or Debian, and has sshd, python3, an account with sudo and 2 GB of
# memory or more. The first is the master, and in a small cluster every host also works.
# `address` is the private IPv4 address at which the hosts reach each other.
hosts:
  node1: {address: 192.168.56.11}
  node2: {address: 192.168.56.12}
  node3: {address: 192.168.56.13}
  # node4:
  #   address: 192.168.56.14
  #   roles: [worker]                      # master, worker, or client to submit jobs only
  #   ssh: {host: 203.0.113.7, port: 2222} # where you log in, if that is not `address`
  #   data_dirs: [/disk1/hadoop, /disk2/hadoop]
  #   rack: rack1
  #   memory: 8g                           # size Hadoop for this much; default: all it has
  #   cores: 4

# How to log in, where your ssh config and agent do not already say.
# Passwords never go in this file: Howdah asks when it needs one.
# ssh:
#   user: ubuntu
#   key: ~/.ssh/id_ed25519
#   jump: me@bastion.example.org

# Your own settings, by file: core-site, hdfs-site, yarn-site, mapred-site, capacity-scheduler
# and spark-defaults.
# config:
#   hdfs-site: {dfs.blocksize: 256m}
#   spark-defaults: {spark.sql.shuffle.partitions: 16}

# Accounts for a class or a team, each with an HDFS home. `keys` are public keys or .pub files.
# users:
#   alice: {keys: [keys/alice.pub], quota: 10g}

# Two masters with automatic failover. It takes three hosts.
# ha: true

# Cluster ports answer the hosts above, and these networks. Anyone on them can run code on the
# cluster and read its data.
# trusted_networks: [192.168.56.0/24]

# Other releases. `source` is slim (the default), apache, a URL, or the path of a tarball.
# hadoop: {version: 3.3.6, source: apache}
# spark: {version: 3.5.10}
# java: 11
