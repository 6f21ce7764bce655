# A bare host for Vagrant's Docker provider. Howdah installs the rest over SSH, as anywhere else.
ARG IMAGE
FROM ${IMAGE}

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates dbus iproute2 openssh-server procps python3 sudo systemd systemd-sysv \
    && rm -f /etc/ssh/ssh_host_* \
    && : > /etc/machine-id

# Vagrant's well-known key, which it replaces with one for this machine at the first login.
ARG VAGRANT_KEY
RUN useradd --create-home --shell /bin/bash vagrant \
    && echo 'vagrant ALL=(ALL) NOPASSWD:ALL' > /etc/sudoers.d/vagrant \
    && install -d -m 700 /home/vagrant/.ssh \
    && echo "$VAGRANT_KEY" > /home/vagrant/.ssh/authorized_keys \
    && chown -R vagrant: /home/vagrant/.ssh

COPY boot.sh /usr/local/sbin/boot.sh
ENV container=docker
STOPSIGNAL SIGRTMIN+3
CMD ["sh", "/usr/local/sbin/boot.sh"]
