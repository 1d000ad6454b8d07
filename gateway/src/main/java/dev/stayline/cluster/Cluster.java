package dev.stayline.cluster;

/** What the operations need of a system of several hosts. */
public record Cluster(Hosts hosts, Others others, Lines lines) {}
