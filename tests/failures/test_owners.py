import pytest

from bot.failures.build import failure_from_line
from bot.failures.owners import OwnerName, component_of


@pytest.mark.parametrize(
    ("operator", "component"),
    [
        ("authentication", "oauth-apiserver"),
        ("baremetal", "Bare Metal Hardware Provisioning / cluster-baremetal-operator"),
        ("machine-api", "Cloud Compute / Unknown"),
        ("marketplace", "OLM"),
    ],
)
def test_the_operator_at_fault_counts_before_the_test_that_noticed(operator, component):
    failure = failure_from_line("pods are crashing", ['[Jira:"Storage"] mounts a volume'], operator=operator)
    assert component_of(failure) == OwnerName(component, "operator", operator)


def test_of_several_operators_in_an_error_the_one_that_the_others_need_is_at_fault():
    failure = failure_from_line("Cluster operators authentication, console, ingress are not available")
    assert component_of(failure) == OwnerName("Networking / router", "operator", "ingress")


@pytest.mark.parametrize(
    ("test", "name", "source"),
    [
        ('[sig-arch][Jira:"Networking / router"] serves routes', "Networking / router", "jira-tag"),
        ("[sig-node][Jira:Node/Kubelet] restarts", "Node / Kubelet", "jira-tag"),
        ('[Jira: "etcd"] has a leader', "Etcd", "jira-tag"),
        ("[bz-machine config operator] drains", "Machine Config Operator", "bz-tag"),
        ("[bz-Routing] stays up", "Networking / router", "bz-tag"),
        ("[bz-Samples] stays up", "Samples Operator", "bz-tag"),
        ("[bz-DNS] stays up", "Networking / DNS", "bz-tag"),
        ('[Jira:"Test Framework"][sig-networking] pods start', "sig-network", "sig-tag"),
        ("[bz-Networking] stays up", "Networking / cluster-network-operator", "bz-tag"),
        ('[Jira:"Network / ovn-kubernetes"] x', "Networking / ovn-kubernetes", "jira-tag"),
        ('[Jira:"Networking / On-Prem Loadbalancer"] x', "Networking / On-Prem Load Balancer", "jira-tag"),
        ('[Jira:"Cluster-Lifecycle / machine-api"] x', "Cloud Compute / Unknown", "jira-tag"),
        ("[bz-Cloud Compute] stays up", "Cloud Compute / Unknown", "bz-tag"),
        ("[bz-storage-version-migrator] stays up", "kube-storage-version-migrator", "bz-tag"),
        ('[Jira:"Node"][sig-node] restarts', "sig-node", "sig-tag"),
        ("[sig-apimachinery] watches", "sig-api-machinery", "sig-tag"),
    ],
)
def test_a_tag_names_the_owner(test, name, source):
    assert component_of(failure_from_line("boom", [test])) == OwnerName(name, source)


@pytest.mark.parametrize(
    "tests",
    [
        [],
        ["TestCreate"],
        ["[sig-arch] no events repeat"],
        ["[bz-Unknown] x"],
        ["[bz-single-node] x"],
        ["[sig-node] a", "[sig-storage] b"],
    ],
)
def test_nobody_is_named_without_a_clear_owner(tests):
    assert component_of(failure_from_line("boom", tests)) is None


def test_the_owner_of_most_of_the_tests_is_named():
    failure = failure_from_line("boom", ["[sig-node] a", "[sig-storage] b", "[sig-storage] c"])
    assert component_of(failure) == OwnerName("sig-storage", "sig-tag")
