"""What provisioning and operating do on a host, as root or as the local cluster's owner."""
