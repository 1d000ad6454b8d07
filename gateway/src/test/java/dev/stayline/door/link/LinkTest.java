package dev.stayline.door.link;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.wire.Frame;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LinkTest {
  @Test
  void jsonAndCreditOvertakeWaitingData() {
    List<Object> written = new ArrayList<>();
    var stalled =
        new EmbeddedChannel(
            new ChannelOutboundHandlerAdapter() {
              @Override
              public void write(
                  ChannelHandlerContext context, Object message, ChannelPromise promise) {
                written.add(
                    message instanceof BinaryWebSocketFrame frame
                        ? Frame.decode(ByteBufUtil.getBytes(frame.content())).type()
                        : "json");
              }
            });
    var link = new Link(stalled, Framing.WEBSOCKET);
    for (int sequence = 1; sequence <= 3; sequence++) {
      link.send(new Frame(Frame.Type.DATA, 0, 1, 1, sequence, ByteBuffer.allocate(9)), () -> {});
    }
    link.send(Json.bytes(None.NONE));
    link.send(Frame.credit(0, 1, 1, 9), () -> {});
    assertThat(written).containsExactly(Frame.Type.DATA, "json", Frame.Type.CREDIT);
  }
}
