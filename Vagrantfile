# frozen_string_literal: true

# Makes the machines of an inventory, then has Howdah provision them. See docs/vagrant.md.

Vagrant.require_version ">= 2.3"

require_relative "vagrant/handover"
require_relative "vagrant/inventory"

chosen = ENV.fetch("HOWDAH_HOSTS", "")
inventory = Howdah::Inventory.new(chosen.empty? ? File.join(__dir__, "inventory/lab.yml") : chosen)
settings = inventory.settings
ENV["VAGRANT_DEFAULT_PROVIDER"] ||= settings["provider"]
# In parallel, the Docker provider builds its image once per machine and trips over those builds.
ENV["VAGRANT_NO_PARALLEL"] = "1"

# Canonical publishes no box for 24.04. Each of these has an amd64 and an arm64 build.
use_box = lambda do |machine, default|
  machine.vm.box = settings.fetch("box", default)
  machine.vm.box_url = settings["box_url"] if settings["box_url"]
  machine.vm.box_version = settings["box_version"] if settings["box_version"]
  machine.vm.box_check_update = false
end

Vagrant.configure("2") do |config|
  config.vm.synced_folder ".", "/vagrant", disabled: true

  config.trigger.after :up, :reload, :resume, :provision do |trigger|
    trigger.name = "Howdah"
    trigger.ruby { |_, machine| Howdah::Handover.machine_is_up(inventory, machine) }
  end

  inventory.hosts.each do |host|
    config.vm.define host.name do |node|
      node.vm.hostname = host.name
      node.vm.network "private_network", ip: host.address

      node.vm.provider "virtualbox" do |virtualbox, machine|
        use_box.call(machine, "bento/ubuntu-24.04")
        virtualbox.memory = host.memory_mb
        virtualbox.cpus = host.cores
        virtualbox.linked_clone = true
      end

      node.vm.provider "libvirt" do |libvirt, machine|
        use_box.call(machine, "cloud-image/ubuntu-24.04")
        libvirt.memory = host.memory_mb
        libvirt.cpus = host.cores
        libvirt.machine_virtual_size = 40
        if RbConfig::CONFIG["host_cpu"].match?(/aarch64|arm64/)
          # The plugin's defaults describe a PC: a BIOS, a PS/2 mouse and a Cirrus card.
          libvirt.machine_type = "virt"
          libvirt.cpu_mode = "host-passthrough"
          libvirt.loader = "/usr/share/qemu-efi-aarch64/QEMU_EFI.fd"
          libvirt.features = ["acpi"]
          libvirt.input type: "mouse", bus: "virtio"
          libvirt.video_type = "virtio"
        end
      end

      node.vm.provider "docker" do |docker|
        docker.build_dir = File.join(__dir__, "vagrant")
        docker.build_args = [
          "--build-arg=IMAGE=#{settings.fetch('image', 'ubuntu:24.04')}",
          "--build-arg=VAGRANT_KEY=#{Vagrant.source_root.join('keys/vagrant.pub').read.strip}"
        ]
        docker.has_ssh = true
        # Long enough for the daemons to stop in order.
        docker.stop_timeout = 60
        # systemd needs mounts and control groups of its own, and the firewall needs NET_ADMIN.
        docker.create_args = %w[
          --cap-add=SYS_ADMIN --cap-add=NET_ADMIN --security-opt=apparmor=unconfined
          --cgroupns=private --tmpfs=/run --tmpfs=/run/lock
        ]
      end
    end
  end
end
