package dev.stayline.cli;

import dev.stayline.client.Endpoint;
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
    return Wire.over(endpoint());
  }
}
