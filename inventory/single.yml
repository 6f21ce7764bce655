# A whole cluster on one Ubuntu machine: HOWDAH_HOSTS=inventory/single.yml vagrant up
name: single

# This key says that the host is Vagrant's. Its settings are in docs/vagrant.md.
vagrant: {}

hosts:
  single: {address: 192.168.56.21, memory: 4g, cores: 2}
