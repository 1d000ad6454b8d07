package dev.stayline.feature.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.feature.module.Modules;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.ProcessOperations;
import java.util.List;
import org.junit.jupiter.api.Test;

class CapabilitiesTest {
  @Test
  void aCapabilityIsListedOnlyWhenAllOfItsHandlersAreInstalled() {
    var modules = new Modules(List.of());
    var all = GatewayHandlers.capabilities(Operation.all(), modules).capabilities();
    var lacking =
        Operation.all().stream()
            .filter(operation -> !operation.equals(ProcessOperations.STOP))
            .toList();

    assertThat(all.stream().flatMap(capability -> capability.operations().stream()))
        .containsExactlyInAnyOrderElementsOf(
            Operation.all().stream().map(Operation::name).toList());
    assertThat(GatewayHandlers.capabilities(lacking, modules).capabilities())
        .isEqualTo(
            all.stream().filter(capability -> !capability.name().equals("processes")).toList())
        .hasSize(all.size() - 1);
  }
}
