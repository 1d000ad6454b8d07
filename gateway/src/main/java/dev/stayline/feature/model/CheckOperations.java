package dev.stayline.feature.model;

import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.GatewayOperations.Diagnosis;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.OperationGroup;
import dev.stayline.protocol.operation.ProviderOperations.Named;

/** Operations that try a provider or a profile, and name what is wrong with it. */
@OperationGroup.Listed(as = "provider-checks")
public final class CheckOperations implements OperationGroup {
  public static final Operation<Named, Diagnosis> PROVIDER =
      new Operation<>(
              "provider.check",
              Role.OWNER,
              Named.class,
              Diagnosis.class,
              "Tries a provider's address, key, models and voice. It sends the first model one short prompt, which counts toward no budget.")
          .waitingForEver();

  public static final Operation<Named, Diagnosis> PROFILE =
      new Operation<>(
              "profile.check",
              Role.OWNER,
              Named.class,
              Diagnosis.class,
              "Starts a profile's agent, and tries its provider with its model or, if it has no provider, the agent's login.")
          .waitingForEver();

  private CheckOperations() {}
}
