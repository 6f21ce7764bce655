# frozen_string_literal: true

require "resolv"
require "yaml"

module Howdah
  # As much of an inventory as it takes to make its machines. Provisioning checks the rest.
  class Inventory
    Host = Struct.new(:name, :address, :memory_mb, :cores)

    MEGABYTES = { "k" => 1.0 / 1024, "m" => 1, "g" => 1024, "t" => 1024**2 }.freeze

    attr_reader :path, :hosts, :settings

    def initialize(path)
      @path = File.realpath(path)
      document = YAML.safe_load(File.read(@path, encoding: "bom|utf-8"), aliases: true)
      unless document.is_a?(Hash) && document.key?("vagrant")
        refuse "it has no `vagrant:` key, so its hosts are not Vagrant's to make. " \
               "Add `vagrant: {}`, or unset HOWDAH_HOSTS to use inventory/lab.yml."
      end
      @settings = mapping(document["vagrant"], "vagrant").compact.transform_values(&:to_s)
      @hosts = mapping(document["hosts"], "hosts").map { |name, given| host(name.to_s, given) }
      refuse "it lists no hosts." if @hosts.empty?
    rescue SystemCallError, Psych::Exception => e
      @path ||= path
      refuse "#{e.message}. HOWDAH_HOSTS names the inventory; the default is inventory/lab.yml."
    end

    private

    def host(name, given)
      refuse "#{name.inspect} is no host name." unless name.match?(/\A[a-z0-9][a-z0-9.-]*\z/i)
      given = mapping(given, name)
      address = given["address"].to_s
      unless address.match?(Resolv::IPv4::Regex)
        refuse "#{name} needs an IPv4 `address`, such as 192.168.56.11."
      end
      cores = Integer(given["cores"] || 2, exception: false)
      refuse "the `cores` of #{name} must be a whole number." unless cores&.positive?
      Host.new(name, address, megabytes(name, given["memory"] || "3g"), cores)
    end

    def megabytes(name, text)
      size = text.to_s.downcase.match(/\A(\d+(?:\.\d+)?) ?([kmgt])i?b?\z/)
      refuse "the `memory` of #{name} needs a unit, as in 4g or 4096m." unless size
      (size[1].to_f * MEGABYTES[size[2]]).to_i
    end

    def mapping(value, name)
      value.nil? || value.is_a?(Hash) ? value.to_h : refuse("`#{name}` must hold keys and values.")
    end

    def refuse(reason)
      abort "Cannot use the inventory #{@path}: #{reason}"
    end
  end
end
