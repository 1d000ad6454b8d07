package dev.stayline.feature.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Features;
import dev.stayline.core.Reporting;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.ProcessOperations;
import org.junit.jupiter.api.Test;

class CapabilitiesTest {
  @Test
  void aCapabilityIsListedOnlyWhenAllOfItsHandlersAreInstalled() {
    var others = new Reporting();
    var all =
        GatewayHandlers.capabilities(Features.groups(), Features.operations(), others)
            .capabilities();
    var lacking =
        Features.operations().stream()
            .filter(operation -> !operation.equals(ProcessOperations.STOP))
            .toList();

    assertThat(all.stream().flatMap(capability -> capability.operations().stream()))
        .containsExactlyInAnyOrderElementsOf(
            Features.operations().stream().map(Operation::name).toList());
    assertThat(GatewayHandlers.capabilities(Features.groups(), lacking, others).capabilities())
        .isEqualTo(
            all.stream().filter(capability -> !capability.name().equals("processes")).toList())
        .hasSize(all.size() - 1);
  }
}
