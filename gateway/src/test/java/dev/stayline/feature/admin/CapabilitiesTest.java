package dev.stayline.feature.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.core.Reporting;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.ProcessOperations;
import org.junit.jupiter.api.Test;

class CapabilitiesTest {
  @Test
  void aCapabilityIsListedOnlyWhenAllOfItsHandlersAreInstalled() {
    var others = new Reporting();
    var all = GatewayHandlers.capabilities(Operation.all(), others).capabilities();
    var lacking =
        Operation.all().stream()
            .filter(operation -> !operation.equals(ProcessOperations.STOP))
            .toList();

    assertThat(all.stream().flatMap(capability -> capability.operations().stream()))
        .containsExactlyInAnyOrderElementsOf(
            Operation.all().stream().map(Operation::name).toList());
    assertThat(GatewayHandlers.capabilities(lacking, others).capabilities())
        .isEqualTo(
            all.stream().filter(capability -> !capability.name().equals("processes")).toList())
        .hasSize(all.size() - 1);
  }
}
