package dev.stayline.core.agent.known;

import dev.stayline.core.agent.AgentKind;
import dev.stayline.ground.process.HookFolder;
import dev.stayline.protocol.operation.ProviderOperations;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The agents that come with Stayline. They ask before every call, and run the hook instead once
 * somebody has allowed a kind of call always.
 */
final class BuiltIn implements KnownAgent {
  @Override
  public String name() {
    return ProviderOperations.BUILT_IN_AGENT;
  }

  @Override
  public Pattern program() {
    return Pattern.compile("dev\\.stayline\\..*(BuiltIn|Demo)Agent\\w*");
  }

  @Override
  public boolean callsItself(String name) {
    return false;
  }

  @Override
  public Optional<AgentKind> kind() {
    return Optional.empty();
  }

  @Override
  public List<Api> apis() {
    return List.of(Api.OPENAI_CHAT, Api.OPENAI_RESPONSES);
  }

  @Override
  public void prepare(Set<String> needs, LaunchPlan plan) {
    plan.env.put("STAYLINE_HOOK", plan.hook.command("call"));
    plan.files.put(HookFolder.HEARD, "");
  }
}
