"""What the cluster was doing: intervals, leases, pods and conditions."""
