"""What a cluster was doing: intervals, leases, pods and conditions."""
