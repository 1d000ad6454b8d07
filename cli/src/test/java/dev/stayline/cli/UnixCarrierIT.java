package dev.stayline.cli;

import dev.stayline.client.Endpoint;
import dev.stayline.client.LocalSocket;
import java.nio.channels.Channels;

class UnixCarrierIT extends CarrierContract {
  @Override
  Endpoint endpoint() {
    return new Endpoint.Local(stayline.home);
  }

  @Override
  Wire wire() {
    var socket = LocalSocket.connect(stayline.home);
    return Wire.over(Channels.newInputStream(socket), Channels.newOutputStream(socket));
  }
}
