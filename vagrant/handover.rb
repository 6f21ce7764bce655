# frozen_string_literal: true

require "fileutils"
require "json"

module Howdah
  # Passes machines from Vagrant to Howdah: how to log in to each, then one provision for all.
  module Handover
    INV = File.expand_path("../inv", __dir__)

    class << self
      def machine_is_up(inventory, machine)
        record_login(inventory, machine)
        return if ARGV.include?("--no-provision")

        # Any machine may be the command's last, and triggers that follow a whole command are
        # experimental in Vagrant 2.3.
        @scheduled ||= at_exit { provision(inventory, machine.env) if succeeded?($!) }
      end

      private

      # howdah/cluster/vagrant.py reads this, which spares every task a slow `vagrant ssh-config`.
      def record_login(inventory, machine)
        return unless (ssh = machine.ssh_info)

        folder, name = File.split(inventory.path)
        record = File.join(folder, ".vagrant", name, "#{machine.name}.json")
        FileUtils.mkdir_p(File.dirname(record))
        login = {
          id: machine.id, folder: machine.data_dir.to_s, host: ssh[:host], port: ssh[:port].to_i,
          user: ssh[:username], key: ssh[:private_key_path].first.to_s
        }
        File.write("#{record}.new", JSON.generate(login))
        File.rename("#{record}.new", record)
      end

      def succeeded?(ending)
        ending.nil? || (ending.is_a?(SystemExit) && ending.success?)
      end

      def provision(inventory, vagrant)
        providers = vagrant.active_machines.to_h
        down = inventory.hosts.map { |host| host.name.to_sym }.reject do |name|
          providers[name] && vagrant.machine(name, providers[name]).state.id == :running
        end
        if down.any?
          vagrant.ui.warn "Not provisioning yet. Run: vagrant up #{down.join(' ')}"
          return
        end

        # Vagrant's installer puts its own libraries on the search paths.
        Vagrant::Util::Env.with_original_env do
          $stdout.flush
          exec INV, "provision", "--hosts=#{inventory.path}"
        end
      end
    end
  end
end
