package dev.stayline.ground.acp;

import tools.jackson.databind.JsonNode;

/** A request for an agent, before it has an id. */
public record AgentCall(String method, JsonNode params) {}
