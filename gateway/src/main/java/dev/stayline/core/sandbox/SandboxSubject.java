package dev.stayline.core.sandbox;

import dev.stayline.protocol.Grant;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Whom a sandbox is built for.
 *
 * @param sessionId null for an agent that is only asked what it can do
 * @param agent the name under which its own files are known, if they are
 * @param folder the real path of what it may write
 * @param project the folder whose sessions share their caches
 * @param guards what is closed to its parent, and so stays closed to it
 * @param mcpServers as ACP has them
 */
public record SandboxSubject(
    @Nullable String sessionId,
    @Nullable String agent,
    Path folder,
    String project,
    List<Grant> grants,
    List<String> guards,
    List<JsonNode> mcpServers) {}
