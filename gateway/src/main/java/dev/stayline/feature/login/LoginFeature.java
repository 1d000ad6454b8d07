package dev.stayline.feature.login;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;

/** Logging agents in and out. */
public final class LoginFeature {
  public static final Declarations DECLARATIONS = Declarations.of(LoginOperations.class);

  private LoginFeature() {}

  public static void install(Core core) {
    AgentLogins logins =
        new AgentLogins(
            core.roster(), core.probes(), core.sandbox(), core.hosts().ownName().orElse(null));
    new LoginHandlers(core, logins, new ChosenMethods(core)).addTo(core.catalogue());
  }
}
