package dev.stayline.ground.process;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** How to start a process. {@code env} is added to the gateway's own environment. */
public record Launch(List<String> command, Map<String, String> env, Path cwd) {}
