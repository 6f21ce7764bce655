"""What Howdah is compared with: Apache's defaults, Ansible and pyinfra."""
