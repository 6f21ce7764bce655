# Three Ubuntu machines that fit a 16 GB laptop. `vagrant up` makes and provisions them.
name: lab

# This key says that the hosts are Vagrant's. For machines of your own, remove it and add `ssh:`.
# Settings (box, box_url, image, ...) are in docs/vagrant.md.
vagrant: {}

# VirtualBox allows only addresses in 192.168.56.0/21.
hosts:
  node1: {address: 192.168.56.11, memory: 4g, cores: 2}
  node2: {address: 192.168.56.12, memory: 3g, cores: 2}
  node3: {address: 192.168.56.13, memory: 3g, cores: 2}
