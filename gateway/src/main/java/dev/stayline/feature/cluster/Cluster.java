package dev.stayline.feature.cluster;

/** What the operations need of a system of several hosts. */
public record Cluster(
    Hosts hosts, HostCredentials credentials, HostCalls calls, HostConnections connections) {}
