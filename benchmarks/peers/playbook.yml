# Reaches the same state as `provision`. state.py supplies the variables.
- name: Make a Hadoop and Spark cluster
  hosts: all
  become: true
  gather_facts: false
  vars:
    is_master: "{{ inventory_hostname == master }}"
    wanted: "{{ 'restarted' if written is changed else 'started' }}"
  tasks:
    # The apt module would first install python3-apt, which the others do not need.
    - name: Install the packages
      ansible.builtin.shell: >-
        dpkg --status {{ packages | join(' ') }} >/dev/null ||
        { apt-get update && apt-get install --yes --no-install-recommends {{ packages | join(' ') }}; }
      environment:
        DEBIAN_FRONTEND: noninteractive
      when: packages | length > 0
      register: installed
      changed_when: installed.stdout != ""

    - name: Add the daemons' accounts
      ansible.builtin.user:
        name: "{{ item }}"
        system: true
        home: /nonexistent
        create_home: false
        shell: /usr/sbin/nologin
      loop: "{{ accounts }}"

    - name: Make the releases' folders
      ansible.builtin.file:
        path: "{{ item.dest }}"
        state: directory
        mode: "755"
      loop: "{{ archives }}"

    - name: Unpack Hadoop and Spark
      ansible.builtin.unarchive:
        src: "{{ item.src }}"
        dest: "{{ item.dest }}"
        creates: "{{ item.dest }}/bin"
      loop: "{{ archives }}"

    # This compares and repairs each entry, in a fraction of the time of loops over `copy` and `file`.
    - name: Write the folders, links, configuration and units
      ansible.builtin.unarchive:
        src: "{{ tree }}"
        dest: /
      register: written

    - name: Add to shared files
      ansible.builtin.blockinfile:
        path: "{{ item.path }}"
        block: "{{ item.text }}"
        marker: "# {mark}"
        marker_begin: "BEGIN howdah: `provision` rewrites this block"
        marker_end: END howdah
        create: true
      loop: "{{ blocks }}"

    - name: Compile the Java classes
      ansible.builtin.command:
        cmd: "{{ item.command }}"
        creates: "{{ item.creates }}"
      loop: "{{ builds }}"

    - name: Load the firewall and the host names
      ansible.builtin.systemd_service:
        name: "{{ item }}"
        state: "{{ wanted }}"
        enabled: true
        daemon_reload: "{{ written is changed }}"
      loop: [howdah-firewall.service, howdah-hosts.service]

    - name: Format the NameNode
      ansible.builtin.command:
        cmd: runuser -u hdfs -- /usr/local/hadoop/bin/hdfs namenode -format -nonInteractive
        creates: "{{ name_folder }}/current"
        chdir: /
      when: is_master

    - name: Start HDFS and YARN
      ansible.builtin.systemd_service:
        name: "{{ item }}"
        state: "{{ wanted }}"
        enabled: true
      loop: "{{ early }}"

    - name: Wait for HDFS, and make its folders
      ansible.builtin.script: cluster_check.py {{ await_hdfs | join(' ') }}
      args: &python
        executable: python3
      when: is_master
      changed_when: false

    - name: Start the history servers
      ansible.builtin.systemd_service:
        name: "{{ item }}"
        state: "{{ wanted }}"
        enabled: true
      loop: "{{ late }}"

    - name: Wait for YARN and the history servers
      ansible.builtin.script: cluster_check.py {{ await_yarn | join(' ') }}
      args: *python
      when: is_master
      changed_when: false

    - name: Run a test job
      ansible.builtin.script: cluster_check.py {{ prove | join(' ') }}
      args: *python
      when: is_master and written is changed

    - name: Begin the class-data archives
      ansible.builtin.systemd_service:
        name: howdah-classes.service
        state: started
        enabled: true
      when: written is changed
