package dev.stayline.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.stayline.client.Endpoint;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.CreateToken;

class WebSocketCarrierIT extends CarrierContract {
  @Override
  Endpoint.Remote endpoint() {
    return new Endpoint.Remote(
        url,
        stayline
            .connect()
            .call(GatewayOperations.CREATE_TOKEN, new CreateToken("test", null))
            .join()
            .token());
  }

  @Override
  Wire wire() {
    Wire wire = Wire.over(endpoint());
    assertThat(assertDoesNotThrow(wire::next).path("method").stringValue())
        .isEqualTo(AccessOperations.READY);
    return wire;
  }
}
